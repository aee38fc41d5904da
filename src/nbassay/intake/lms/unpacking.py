"""Unpacking a download into uploads, and reading what their notebooks say of themselves."""

import hashlib
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from shutil import rmtree
from typing import Any

from nbassay.course.assignment import IDENTITY
from nbassay.course.submissions import RECEIPTS
from nbassay.errors import NeedsAttention, Refusal
from nbassay.files import digest
from nbassay.intake.lms.archives import DOWNLOAD, STUDENT_ZIP, Entry, read_entries
from nbassay.intake.lms.layouts import Bundle, bundles_of, without_wrapper
from nbassay.intake.lms.ledger import Upload
from nbassay.intake.lms.names import safe_file_name, unused, words
from nbassay.intake.notebooks import is_notebook, parse_notebook

# A student's file of such a name must not speak for the grader.
RESERVED = {name.casefold() for name in RECEIPTS}
IDENTITY_WITHIN = 12  # cells
FIELD = re.compile(r"\b(name|e-?mail)[*_ ]*:", re.IGNORECASE)
EMAIL = re.compile(r"[^\W_][\w.+'-]{0,63}@[\w-]+(?:\.[\w-]+)+")
ENOUGH_TO_JUDGE = 3  # notebooks; fewer may be students' own mistakes


@dataclass
class Download:
    uploads: list[Upload] = field(default_factory=list)
    releases: Counter[str] = field(default_factory=Counter)  # that its notebooks come from

    @property
    def digest(self) -> str:
        return digest([upload.folder for upload in self.uploads])[:12]


def unpack(source: Path, draft: Path, assignment: str, roster: Path | None) -> Download:
    """Leaves each upload in its folder of `draft`."""
    download = Download()
    try:
        with read_entries(source, DOWNLOAD) as entries:
            wanted = [e for e in entries if not _is_file(roster, source.joinpath(*e.parts))]
            for bundle in bundles_of(wanted, assignment):
                _unpack_bundle(bundle, draft, download)
    except Refusal as cause:
        raise Refusal(
            f"Nothing was collected from {source.name}. {cause} "
            "Download it again, or collect a mended copy."
        ) from cause
    if not download.uploads:
        raise Refusal(f"{source.name} holds no students' files. Download it again.")
    for other, count in download.releases.most_common(1):
        if other != assignment and count >= max(ENOUGH_TO_JUDGE, 2 * download.releases[assignment]):
            raise Refusal(
                f"{source.name} is not a download of {assignment}: {count} of its notebooks are "
                f"{other[:80]!r}. Nothing was collected. Name that assignment instead."
            )
    return download


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_file(roster: Path | None, path: Path) -> bool:
    return bool(roster and roster.name == path.name and roster.resolve() == path.resolve())


def _unpack_bundle(bundle: Bundle, draft: Path, download: Download) -> None:
    folder, origin = draft / ".upload", bundle.origin
    upload = Upload(origin, "", {}, 0, origin.time)
    taken = set(RESERVED)
    paths = _write(without_wrapper(bundle.entries), folder, taken)
    for path in [path for path in paths if path.lower().endswith(".zip")]:
        try:
            paths += _open_zip(folder, path, taken)
            paths.remove(path)
        except Refusal as cause:
            upload.notes.append(f"{path} was not opened. {cause}")
    upload.files = {path: hash_file(folder / path) for path in sorted(paths)}
    upload.notebooks = [path for path in upload.files if is_notebook(folder / path)]
    for path in upload.notebooks:
        # Notebooks too damaged to give a hint are explained when they are graded.
        with suppress(NeedsAttention, LookupError, TypeError):
            notebook = parse_notebook((folder / path).read_bytes())
            _read_identity(notebook, upload)
            download.releases[str(notebook["metadata"]["nbassay"]["assignment"])] += 1
    key = digest(upload.sender, origin.time, origin.serial, upload.files)[:10]
    upload.folder = f"{safe_file_name(origin.label.rstrip('/'))} {key}"
    if (draft / upload.folder).exists():
        rmtree(folder)
    else:
        folder.rename(draft / upload.folder)
        download.uploads.append(upload)


def _open_zip(folder: Path, path: str, taken: set[str]) -> list[str]:
    above = PurePosixPath(path).parent.parts
    with read_entries(folder / path, STUDENT_ZIP) as entries:
        if not entries:
            raise Refusal("It is empty.")
        placed = [replace(e, parts=above + e.parts) for e in without_wrapper(entries)]
        return _write(placed, folder, taken)


def _write(entries: list[Entry], folder: Path, taken: set[str]) -> list[str]:
    """Under safe names that differ from all in `taken`, so that no file replaces another."""
    paths = []
    for entry in entries:
        above = ""
        for name in map(safe_file_name, entry.parts[:-1]):
            while (above + name).casefold() in taken and not (folder / above / name).is_dir():
                name += "_"
            taken.add((above + name).casefold())
            above += f"{name}/"
        file = PurePosixPath(safe_file_name(entry.parts[-1]))
        path = unused(above + file.stem, taken, file.suffix)
        taken.add(path.casefold())
        entry.copy_to(folder / path)
        paths.append(path)
    return paths


def _read_identity(notebook: dict[str, Any], upload: Upload) -> None:
    """Where an editor has dropped the cell's id, it is known by its two fields."""
    cells = [cell for cell in notebook["cells"][:IDENTITY_WITHIN] if isinstance(cell, dict)]
    for cell in [cell for cell in cells if cell.get("id") == IDENTITY] or cells:
        _, *pieces = FIELD.split("".join(cell["source"])[:2000])
        labels = (label[0].lower() for label in pieces[::2])
        fields = dict(zip(labels, pieces[1::2], strict=True))
        if fields.keys() == {"n", "e"}:
            lines = (line.strip("*_ \t\\") for line in fields["n"].splitlines())
            name = re.sub(r"<br ?/?>", "", next(filter(words, lines), ""))[:100].strip()
            email = EMAIL.search(fields["e"].replace("\\", ""))
            upload.names = sorted({*upload.names, name} - {""})
            upload.emails = sorted({*upload.emails, *([email[0].lower()] if email else [])})
            return
