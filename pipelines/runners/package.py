"""Packs the running corpusmill into a wheel, be it a checkout or an installed package."""

import base64
import contextlib
import hashlib
import re
import zipfile
from importlib import metadata
from pathlib import Path

from ... import pipelines, transforms

_EXTRAS_OF_WORKERS = ("aws", "gcp", "sentencepiece", "spacy", "web")
_WHEEL = "Wheel-Version: 1.0\nGenerator: corpusmill\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def build_wheel(folder: str) -> str:
    """Its requirements are pinned to what is installed here, so that workers give the same rows."""
    version = metadata.version("corpusmill")
    info = f"corpusmill-{version}.dist-info"
    files = {
        f"{package.__name__.replace('.', '/')}/{path.relative_to(root).as_posix()}": path.read_bytes()
        for package in (pipelines, transforms)
        for root in map(Path, package.__path__)
        for path in sorted(root.rglob("*"))
        if path.suffix in (".py", ".jinja")
    }
    pins = "".join(f"Requires-Dist: {name}=={found}\n" for name, found in _requirements().items())
    files[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: corpusmill\nVersion: {version}\n{pins}".encode()
    )
    files[f"{info}/WHEEL"] = _WHEEL.encode()
    record = [
        f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items()
    ]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    path = f"{folder}/corpusmill-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return path


def _requirements() -> dict[str, str]:
    """With those of the extras, since the launcher's checks pass with whatever it has installed."""
    versions = {}
    for line in metadata.requires("corpusmill") or ():
        extra = re.search(r"extra == .(\w+)", line)
        if extra is None or extra[1] in _EXTRAS_OF_WORKERS:
            name = re.split(r"[^\w.-]", line)[0]
            with contextlib.suppress(metadata.PackageNotFoundError):
                versions[name] = metadata.version(name)
    return versions


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
