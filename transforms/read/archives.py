"""Lists what a zip file holds, and limits what an archive may unpack to."""

import stat
import zipfile
from typing import NamedTuple

from ..engine import storage
from ..engine.errors import InputError

ALWAYS_UNPACKED_BYTES = 256 << 20
MAX_RATIO = 200
"""Text shrinks to about a fifth, and the most repetitive JSON of an API to about a fiftieth."""
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_ENCRYPTED = 1


class Member(NamedTuple):
    number: int
    """In the zip file's directory, where two members can have the same name."""
    name: str
    size: int
    fault: str
    """Why it cannot be read, if it cannot."""


def members_of(archive: storage.Entry) -> list[Member]:
    try:
        with storage.open_file(archive) as file:
            items = zipfile.ZipFile(file).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(
            f"{archive.path} cannot be read: {error}\nIf it is cut off or damaged, fetch it again."
        ) from None
    return [
        Member(number, item.filename.replace("\\", "/"), item.file_size, _fault(item))
        for number, item in enumerate(items)
        if not item.is_dir()
    ]


def _fault(item: zipfile.ZipInfo) -> str:
    if item.flag_bits & _ENCRYPTED:
        return "has a password"
    if stat.S_ISLNK(item.external_attr >> 16):
        return "is a link"
    return "" if item.compress_type in _METHODS else "is packed in a way that Python cannot read"


def check_unpacked_size(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_RATIO * packed):
        raise InputError(
            f"{name} unpacks to over {ALWAYS_UNPACKED_BYTES >> 20} MB and over {MAX_RATIO} times its "
            "size, which no real text does. If you trust it, unpack it yourself."
        )
