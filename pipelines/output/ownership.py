"""Tells a dataset's own files, which its manifest lists, from the user's files beside them."""

import os
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from ...transforms.engine import storage
from ...transforms.engine.errors import InputError
from ...transforms.engine.output import MANIFEST


def listed_files(manifest: dict[str, Any] | None) -> set[str]:
    """A manifest can come from anyone, so a name that leads out of its folder counts for nothing."""
    names = [*manifest["files"], MANIFEST] if manifest else []
    return {name for name in names if {"", ".", ".."}.isdisjoint(name.split("/"))}


def entries_near(folder: str, names: Iterable[str]) -> dict[str, storage.Entry]:
    """All files that share their first folder with one of the names. The user's others are many."""
    tops = sorted({name.split("/")[0] for name in names})
    found = storage.each(folder, lambda top: storage.files_at(f"{folder}/{top}"), tops)
    return {entry.path[len(folder) + 1 :]: entry for entries in found for entry in entries}


def is_edited(name: str, entry: storage.Entry, manifest: dict[str, Any], read: bool) -> bool:
    """Without `read`, or where the manifest has no checksums, only the size can tell."""
    if entry.fault or entry.size != manifest["files"][name]:
        return True
    checksum = manifest.get("checksums", {}).get(name)
    return bool(read and checksum and checksum != storage.checksum_of(entry))


def check_unedited(folder: str, manifest: dict[str, Any]) -> bool:
    """Refuses a dataset with an edited file, and says whether all of its files are there."""
    names = listed_files(manifest)
    found = entries_near(folder, names)
    is_whole = names <= found.keys()
    for name in sorted(names.intersection(found) - {MANIFEST}):
        # A whole dataset is left as it is, so there only files newer than the manifest are read.
        read = not is_whole or found[name].modified > found[MANIFEST].modified
        if is_edited(name, found[name], manifest, read):
            raise InputError(
                f"{folder}/{name} was edited after corpusmill wrote it. To make the dataset anew "
                "and lose that edit, add --overwrite. To keep it, choose another --output."
            )
    return is_whole


def check_room(folder: str, wanted: Collection[str], own: set[str]) -> None:
    """Refuses a folder in which the `wanted` files, given as globs, cannot replace the `own` ones."""
    for name in sorted(entries_near(folder, wanted).keys() - own):
        if any(_collides(name, pattern) for pattern in wanted):
            raise in_the_way(f"{folder}/{name}")
    if storage.is_remote(folder):
        return
    for name in sorted({*wanted, *own}):
        if os.path.isdir(f"{folder}/{name}"):
            raise in_the_way(f"{folder}/{name}")
    for parent in sorted({p for name in (*wanted, *own) for p in PurePosixPath(name).parents[:-1]}):
        path = f"{folder}/{parent}"
        if os.path.islink(path):
            raise InputError(
                f"{path} is a symbolic link, and corpusmill writes through none. "
                "Remove the link, or choose another --output."
            )
        if os.path.isdir(path) and not os.access(path, os.W_OK | os.X_OK):
            raise InputError(f"{path} is read-only. Make it writable, or choose another --output.")


def _collides(name: str, pattern: str) -> bool:
    """Also where one is a file and the other needs a folder of that name: `keys` and `keys/a`."""
    return all(map(fnmatchcase, name.split("/"), pattern.split("/")))


def in_the_way(path: str) -> InputError:
    return InputError(
        f"{path} is in the way. corpusmill did not write it, and leaves it alone even with "
        "--overwrite. Move it, or choose another --output."
    )
