"""Globs, alike on every store. `*` passes over hidden names, and `**` stands for any folders."""

import glob
from fnmatch import fnmatchcase
from itertools import takewhile

from .parallel import map_in_threads
from .store import Entry, Store


def match(store: Store, root: str, pattern: str) -> list[Entry]:
    """`root` is taken as it is. A folder that matches stands for the files below it."""
    parts = [part for part in pattern.split("/") if part]
    plain = list(takewhile(lambda part: not glob.has_magic(part), parts))
    root, parts = "/".join([root.rstrip("/"), *plain]) or "/", parts[len(plain) :]
    if not parts:
        return [file] if (file := store.entry(root)) else store.files_below(root)
    if parts[0] == "**":
        files = store.files_below(root)
        return [f for f in files if _fits(f.path[len(root) :].strip("/").split("/"), parts)]
    folders, files = store.children(root)
    folders = [folder for folder in folders if _name_fits(folder, parts[0])]
    rest = "/".join(parts[1:])

    def below(folder: str) -> list[Entry]:
        return match(store, folder, rest) if rest else store.files_below(folder)

    found = [file for file in files if not rest and _name_fits(file.path, parts[0])]
    deeper = map_in_threads(below, folders, store.requests_at_once)
    return found + [file for some in deeper for file in some]


def _name_fits(path: str, part: str) -> bool:
    name = path.rpartition("/")[2]
    return fnmatchcase(name, part) and (part.startswith(".") or not name.startswith("."))


def _fits(names: list[str], parts: list[str]) -> bool:
    if not parts or not names:
        return not parts
    if parts[0] == "**":
        return _fits(names, parts[1:]) or (_name_fits(names[0], "*") and _fits(names[1:], parts))
    return _name_fits(names[0], parts[0]) and _fits(names[1:], parts[1:])
