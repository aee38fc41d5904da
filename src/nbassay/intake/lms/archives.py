"""The files of a zip or a folder, checked before any of them is read."""

import errno
import lzma
import os
import re
import shutil
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from nbassay.errors import Refusal

MB = 2**20
FILE_MB = 250
DEPTH = 20
PATH_BYTES = 1000
EXPANSION, EXPANSION_ABOVE_MB = 100, 1000  # stored output can shrink a thousandfold in a zip

LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
UTF8_NAME, ENCRYPTED = 0x800, 0x1  # flag bits of a zip member
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError)


@dataclass(frozen=True)
class Limits:
    files: int
    total_mb: int


DOWNLOAD = Limits(files=50_000, total_mb=50_000)
STUDENT_ZIP = Limits(files=1_000, total_mb=FILE_MB)


@dataclass(frozen=True)
class Entry:
    parts: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]]

    def copy_to(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with self.open() as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
        except (*DAMAGE, OSError) as error:
            if getattr(error, "errno", None) not in (None, errno.EINVAL):
                raise  # the disk's fault, not the archive's
            raise Refusal(f"{'/'.join(self.parts)!r} is damaged ({error}).") from error


@contextmanager
def read_entries(source: Path, limits: Limits) -> Iterator[list[Entry]]:
    """Of a folder, a zip or a single notebook, without what operating systems leave behind."""
    if source.is_dir():
        yield _checked(_walk(source), limits)
    elif source.suffix.lower() == ".ipynb":
        yield _checked(iter([_file(source.resolve(), (source.name,))]), limits)
    else:
        try:
            archive = zipfile.ZipFile(source)
        except DAMAGE as error:
            raise Refusal("It is not a whole zip file.") from error
        with archive:
            entries = _checked(_members(archive), limits)
            size = sum(entry.size for entry in entries)
            if size > max(EXPANSION_ABOVE_MB * MB, EXPANSION * source.stat().st_size):
                raise Refusal(f"It unpacks to more than the limit of {EXPANSION} times its size.")
            yield entries


def _checked(found: Iterator[Entry], limits: Limits) -> list[Entry]:
    entries, total = [], 0
    for entry in found:
        entries.append(entry)
        total += entry.size
        path = "/".join(entry.parts)
        if entry.size > FILE_MB * MB:
            raise Refusal(f"{path!r} is larger than the limit of {FILE_MB} MB.")
        if len(entry.parts) > DEPTH or len(path.encode()) > PATH_BYTES:
            raise Refusal(
                f"{path[:200]!r} passes the limit of {DEPTH} levels or {PATH_BYTES} bytes."
            )
        if len(entries) > limits.files or total > limits.total_mb * MB:
            raise Refusal(
                f"It passes the limit of {limits.files:,} files or {limits.total_mb:,} MB."
            )
    return sorted(entries, key=lambda entry: entry.parts)


def _members(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & UTF8_NAME:  # macOS writes UTF-8 without saying so
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        parts = tuple(part for part in re.split(r"[/\\]", name) if part not in ("", "."))
        if ".." in parts or re.match(r"[/\\]|[A-Za-z]:[/\\]", name):
            raise Refusal(f"{name!r} points outside the archive.")
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise Refusal(f"{name!r} is a link or a special file.")
        if member.flag_bits & ENCRYPTED:
            raise Refusal(f"{name!r} needs a password.")
        if parts and name[-1] not in "/\\" and not any(map(_is_litter, parts)):
            yield Entry(_composed(parts), member.file_size, partial(archive.open, member))


def _walk(folder: Path, above: tuple[str, ...] = ()) -> Iterator[Entry]:
    with os.scandir(folder) as listing:
        items = [item for item in listing if not _is_litter(item.name)]
    for item in items:
        parts = (*above, item.name)
        if item.is_dir(follow_symlinks=False) and len(parts) <= DEPTH:
            yield from _walk(Path(item), parts)
        else:
            yield _file(Path(item), parts)


def _file(path: Path, parts: tuple[str, ...]) -> Entry:
    status = path.lstat()
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise Refusal(f"{'/'.join(parts)!r} is a link or a special file.")
    return Entry(_composed(parts), status.st_size, lambda: path.open("rb"))


def _is_litter(name: str) -> bool:
    hidden = name.startswith(".") and not name.endswith(".ipynb")
    return hidden or name.startswith("._") or name.lower() in LITTER


def _composed(parts: tuple[str, ...]) -> tuple[str, ...]:
    """So that a download has the same names before and after macOS unpacks it."""
    return tuple(unicodedata.normalize("NFC", p.encode(errors="replace").decode()) for p in parts)
