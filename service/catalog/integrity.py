"""Whether a compiled folder is still what this converter would build, on this machine."""

import hashlib
import platform
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import service

_SEAL = "checksums"
_NOT_THE_CONVERTER = {"api", "catalog", "store"}


@dataclass(frozen=True)
class _File:
    """Equal to itself for as long as it is untouched, even if its folder moves."""

    path: Path = field(compare=False)
    device: int
    inode: int
    size: int
    changed: int


@cache
def converter_fingerprint() -> str:
    package = Path(service.__file__).parent
    digest = hashlib.sha256(platform.machine().encode())
    for source in sorted(package.rglob("*.py")):
        if source.relative_to(package).parts[0] not in _NOT_THE_CONVERTER:
            digest.update(source.read_bytes())
    # The folders' names give the versions of onnx and any build of onnxruntime, with no import.
    if (spec := find_spec("onnxruntime")) and spec.origin:
        installed = Path(spec.origin).parents[1].glob("onnx*.dist-info")
        digest.update(str(sorted(path.name for path in installed)).encode())
    with suppress(OSError), Path("/proc/cpuinfo").open("rb") as cpu:
        digest.update(next((x for x in cpu if x.startswith((b"flags", b"Features"))), b""))
    return digest.hexdigest()[:16]


def seal(folder: Path) -> None:
    (folder / _SEAL).write_bytes(_checksums(folder))


def is_intact(folder: Path) -> bool:
    try:
        return (folder / _SEAL).read_bytes() == _checksums(folder)
    except OSError:
        return False


def _checksums(folder: Path) -> bytes:
    lines = []
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.name != _SEAL:
            status = path.stat()
            file = _File(path, status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns)
            checksum = _crc32(file)
            lines.append(f"{checksum:08x} {status.st_size} {path.relative_to(folder)}\n")
    return "".join(lines).encode()


@lru_cache(maxsize=1024)
def _crc32(file: _File) -> int:
    checksum = 0
    with file.path.open("rb") as content:
        while chunk := content.read(2**20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
