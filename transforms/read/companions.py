"""Tells the files that lie beside data, and are none themselves. One that is named is always read."""

import re

from .platforms import PLATFORMS

_COMPANION = re.compile(
    r"(?i)^(?:[._]|~\$|(?:readme|license|licence)(?:\.\w+)?$|thumbs\.db$|desktop\.ini$"
    r"|dataset_(?:info|dict)\.json$)|\.(?:crc|md5|sha256|png|jpe?g|gif|webp|mp[34]|ogg|pdf)$"
)


def companions(paths: list[str]) -> set[str]:
    """The paths are relative to a folder or an archive."""
    found = set(filter(_is_companion, paths))
    for posts, others in (platform.export for platform in PLATFORMS if platform.export):
        is_posts = re.compile(f"(?:^|(?<=/))(?:{posts})$").search
        starts_of_other = re.compile(f"(?:^|(?<=/))(?=(?:{others})$)").finditer
        roots = {match.string[: match.start()] for match in filter(None, map(is_posts, paths))}
        for path in paths if roots else ():
            if not is_posts(path) and any(
                path[: at.start()] in roots for at in starts_of_other(path)
            ):
                found.add(path)
    return found


def _is_companion(relative: str) -> bool:
    *folders, name = relative.strip("/").split("/")
    hidden = any(folder.startswith((".", "__MACOSX", "_temporary")) for folder in folders)
    return hidden or bool(_COMPANION.search(name))
