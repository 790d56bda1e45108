"""An upload's files, with its archives unpacked. Files are numbered: names never become paths."""

import bz2
import filecmp
import gzip
import lzma
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from service.errors import InvalidModelError, TooLargeError, quote

_Members = Iterator[tuple[str, IO[bytes] | None]]
_ZIP_MARK, _TAR_MARK = b"PK\x03\x04", slice(257, 262)
_DECOMPRESSORS: dict[bytes, Callable[[Path, str], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7z": lzma.open,
}
# zipfile raises RuntimeError for a password, and NotImplementedError for an unknown method.
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, KeyError, OSError, OverflowError, RuntimeError, ValueError),
)


def unpack(
    uploads: Iterable[tuple[str, Path]], folder: Path, max_size: int, max_files: int
) -> dict[str, Path]:
    """Each file by its name as uploaded, or as in its archive. Members are written to `folder`."""
    collection = _Collection(folder, max_size, max_files)
    for name, path in uploads:
        try:
            collection.add_upload(name, path)
        except _DAMAGE as error:
            if isinstance(error, OSError) and error.errno not in (None, 22):  # 22 is a bad seek.
                raise
            raise InvalidModelError(
                f"The archive {quote(name)} is cut short, damaged or encrypted. "
                "Pack it again, as tar, tar.gz or zip with no password.",
                code="invalid_archive",
            ) from error
    return collection.files


def may_be_archive(path: Path) -> bool:
    """False for a file that `unpack` would take as it is, having read only its first bytes."""
    with path.open("rb") as file:
        start = file.read(_TAR_MARK.stop)
    return start.startswith((_ZIP_MARK, *_DECOMPRESSORS)) or start[_TAR_MARK] == b"ustar"


class _Collection:
    def __init__(self, folder: Path, max_size: int, max_files: int) -> None:
        self.files: dict[str, Path] = {}
        self._folder = folder
        self._max_size, self._max_files = max_size, max_files
        self._size = self._count = 0

    def add_upload(self, name: str, path: Path) -> None:
        members = _open_archive(name, path)
        if members is None:
            self._charge(files=1, size=path.stat().st_size)
            self._add(name, path)
            return
        for member, content in members:
            self._charge(files=1)
            if content:
                self._add(member, self._write(content))

    def _write(self, content: IO[bytes]) -> Path:
        path = self._folder / str(self._count)
        with path.open("wb") as file:
            while chunk := content.read(2**20):
                self._charge(size=len(chunk))
                file.write(chunk)
        return path

    def _add(self, name: str, path: Path) -> None:
        name = posixpath.normpath(name.replace("\\", "/"))
        if not filecmp.cmp(self.files.setdefault(name, path), path, shallow=False):
            raise InvalidModelError(
                f"The upload has two different files named {quote(name)}. Send one model at a time."
            )

    def _charge(self, files: int = 0, size: int = 0) -> None:
        self._count += files
        self._size += size
        if self._count > self._max_files:
            raise TooLargeError(
                f"The upload holds more than {self._max_files:,} files. "
                "Send only the export, or raise PADDLEPORT_MAX_FILES."
            )
        if self._size > self._max_size:
            raise TooLargeError(
                f"The upload unpacks to more than {self._max_size:,} bytes. "
                "Send only the export, or raise PADDLEPORT_MAX_UNPACKED_SIZE."
            )


def _open_archive(name: str, path: Path) -> _Members | None:
    # By magic numbers: tarfile.is_tarfile takes weights that begin with zeros for an empty tar.
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == _ZIP_MARK:
        return None if name.lower().endswith(".npz") else _zip_members(path)
    opener = _DECOMPRESSORS.get(magic[:3], Path.open)
    with opener(path, "rb") as file:
        is_tar = file.read(_TAR_MARK.stop)[_TAR_MARK] == b"ustar"
    return _tar_members(opener, path) if is_tar else None


def _zip_members(path: Path) -> _Members:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            is_folder = member.filename.endswith(("/", "\\"))
            yield member.filename, None if is_folder else archive.open(member)


def _tar_members(opener: Callable[[Path, str], Any], path: Path) -> _Members:
    with opener(path, "rb") as file, tarfile.open(None, "r:", file, errors="replace") as archive:
        for member in archive:
            has_content = member.isfile() or member.islnk()
            yield member.name, archive.extractfile(member) if has_content else None
        # The checksum comes after the last member, and is checked only by reading that far.
        file.read(2**20)
