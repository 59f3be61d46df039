"""Tells the files that lie beside data, and are none themselves. One that is named is always read."""

import re

from .platforms import PLATFORMS

_NO_TEXT = re.compile(
    r"(?i)^(?:\.|~\$|thumbs\.db$|desktop\.ini$|_success$)"
    r"|\.(?:crc|md5|sha256|png|jpe?g|gif|webp|ico|mp[34]|ogg|pdf|pyc|woff2?|ttf)$"
)
_ABOUT_THE_DATA = re.compile(
    r"(?i)_|(?:readme|license|licence)(?:\.\w+)?$|dataset_(?:info|dict)\.json$"
)
_SAVED_PAGE = re.compile(r"(?i)(.*)\.html?")


def companions(paths: list[str], as_documents: bool = False) -> set[str]:
    """The paths are relative to a folder or an archive. Among documents, a README is one too."""
    found = {path for path in paths if _is_companion(path, as_documents)}
    if as_documents:
        return found
    # A browser saves the scripts and styles of `a.html` in `a_files/`.
    pages = {page[1] for page in map(_SAVED_PAGE.fullmatch, paths) if page}
    found.update(
        path for path in paths if "_files/" in path and path.partition("_files/")[0] in pages
    )
    for posts, others in (platform.export for platform in PLATFORMS if platform.export):
        is_posts = re.compile(f"(?:^|(?<=/))(?:{posts})$").search
        starts_of_other = re.compile(f"(?:^|(?<=/))(?=(?:{others})$)").finditer
        roots = {match.string[: match.start()] for match in filter(None, map(is_posts, paths))}
        if not roots:
            continue
        for path in paths:
            if not is_posts(path) and any(
                path[: at.start()] in roots for at in starts_of_other(path)
            ):
                found.add(path)
    return found


def _is_companion(relative: str, as_documents: bool) -> bool:
    *folders, name = relative.strip("/").split("/")
    hidden = any(folder.startswith((".", "__MACOSX", "_temporary")) for folder in folders)
    return hidden or bool(
        _NO_TEXT.search(name) or (not as_documents and _ABOUT_THE_DATA.match(name))
    )
