"""The files beside a plain assignment's notebooks, and a student's whole folder."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path, PurePath
from typing import Any

from nbassay.course.folder import Course
from nbassay.course.results import RESULT_FILE
from nbassay.course.settings import nbgrader_setting
from nbassay.course.submissions import files_digest, may_hold_answers
from nbassay.course.work import Work
from nbassay.errors import NeedsAttention, Refusal
from nbassay.files import visible_files
from nbassay.grading.exam import notebook_text
from nbassay.grading.paper import Files
from nbassay.grading.plain.mending import mend
from nbassay.grading.plain.sheets import Sheet
from nbassay.intake import notebooks
from nbassay.intake.repair.origin import OtherNotebook

IGNORED = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]  # nbgrader's default
MAX_SUPPORT_BYTES = 10**9
MAX_FILES = 4000  # of the course's, and of a student's: both must fit in a run's folder
MAX_NAME_BYTES = 200

Works = dict[str, Work]  # by notebook


@dataclass(frozen=True)
class Support:
    """No notebook is among these: those of source/ hold the solutions."""

    files: Files  # of source/, which replace the student's
    editable: Files  # of source/ too, but the student's own count, so these may be solutions
    released: Files  # of `files`, those that students were given, as they were given
    ignored: list[str]

    @classmethod
    def of(cls, course: Course, name: str) -> "Support":
        config = course.settings.config
        ignored = nbgrader_setting(config, ["CourseDirectory"], "ignore", IGNORED)
        kept = nbgrader_setting(config, ["Autograde"], "exclude_overwriting", {}).get(name, [])
        files = _support_files(course.folder("source", name), ignored)
        editable = {path: files.pop(path) for path in map(os.path.normpath, kept) if path in files}
        released = {}
        for path, content in _support_files(course.folder("release", name), ignored).items():
            if path in files:  # equal contents are held, and sent to workers, only once
                released[path] = files[path] if content == files[path] else content
        return cls(files, editable, released, ignored)


def _support_files(folder: Path, ignored: list[str]) -> Files:
    found = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    paths = [path for path in sorted(found) if path.is_file()]
    paths = [p for p in paths if not _is_ignored(p.relative_to(folder), [*ignored, ".git"])]
    if _pass_limits(paths, MAX_SUPPORT_BYTES):
        raise Refusal(
            f"{folder} holds over {MAX_FILES} files or {MAX_SUPPORT_BYTES // 10**6} MB. "
            "List those that grading does not need in c.CourseDirectory.ignore."
        )
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in paths
        if ".ipynb" not in path.name.lower()  # with an editor's copies, such as x.ipynb.bak
    }


def _pass_limits(paths: list[Path], most_bytes: int) -> bool:
    return len(paths) > MAX_FILES or sum(path.stat().st_size for path in paths) > most_bytes


def _is_ignored(path: PurePath, patterns: list[str]) -> bool:
    return any(fnmatch(part, pattern) for part in path.parts for pattern in patterns)


@dataclass(frozen=True)
class Submission:
    works: Works  # a notebook that was not handed in is absent
    files: Files  # the student's own, but for notebooks
    notes: tuple[str, ...] = ()


def notebook_files(sheets: dict[str, Sheet], works: Works, outputs: dict[str, Any]) -> Files:
    return {
        f"{name}.ipynb": notebook_text(sheets[name].released, work, outputs.get(name, {})).encode()
        for name, work in works.items()
    }


def read_submission(
    folder: Path, sheets: dict[str, Sheet], support: Support, most_mb: int
) -> Submission:
    paths = {path.relative_to(folder): path for path in visible_files(folder)}
    paths = {name: path for name, path in paths.items() if not _is_ignored(name, support.ignored)}
    own = _own_files(paths, [*support.files, RESULT_FILE, *(f"{name}.ipynb" for name in sheets)])
    if _pass_limits(list(own.values()), most_mb << 20):
        raise NeedsAttention(
            f"Beside its notebooks, the submission holds over {MAX_FILES} files or {most_mb} MB. "
            "Remove some, or raise c.Limits.disk_mb."
        )
    works, notes, ungraded = _works(folder, list(paths.values()), sheets)
    others = [path for name, path in own.items() if name not in support.editable]
    if documents := sorted(filter(may_hold_answers, {*others, *ungraded})):
        beside = files_digest(folder, documents)
        works = {name: replace(work, documents=beside) for name, work in works.items()}
    for name, work in works.items():
        notes += [f"{name}: {note}" if len(sheets) > 1 else note for note in work.notes]
    return Submission(works, {name: path.read_bytes() for name, path in own.items()}, tuple(notes))


def _own_files(paths: dict[Path, Path], reserved: list[str]) -> dict[str, Path]:
    """Those that can be written beside the files with these names."""
    taken = set(map(Path, reserved))
    folders = {parent for name in taken for parent in name.parents}
    return {
        name.as_posix(): path
        for name, path in paths.items()
        if name not in folders and taken.isdisjoint([name, *name.parents])
        if name.suffix != ".ipynb" and len(os.fsencode(name.name)) <= MAX_NAME_BYTES
    }


def _works(
    folder: Path, paths: list[Path], sheets: dict[str, Sheet]
) -> tuple[Works, list[str], list[Path]]:
    """With notes on them, and the notebooks that are left over."""
    named = {name: path for name in sheets if (path := folder / f"{name}.ipynb") in paths}
    others = [path for path in paths if path not in named.values() and notebooks.is_notebook(path)]
    works = {name: _read(path, sheets[name]) for name, path in named.items()}
    notes = []
    for name, sheet in sheets.items():
        # A student may work in a copy, and hand the untouched original in beside it.
        is_settled = name in works and (_is_begun(works[name], sheet) or not sheet.released.parts)
        if not is_settled and (found := _under_another_name(others, sheet, sheets)):
            path, works[name] = found
            others.remove(path)
            notes.append(f"{name}.ipynb was found under another name.")
    for name in (name for name in sheets if name not in works):
        # Its work may be in a notebook that was not recognised, or in an export such as a PDF.
        likely = others + [path for path in paths if path.stem.lower() == name.lower()]
        if not works or (likely and sheets[name].released.parts):
            held = ", ".join(path.name for path in (likely or paths)[:5]) or "nothing"
            raise NeedsAttention(f"The submission lacks {name}.ipynb. It holds {held}.")
        notes.append(f"{name}.ipynb was not handed in.")
    return works, notes + ["Other notebooks were handed in and not graded."] * bool(others), others


def _is_begun(work: Work, sheet: Sheet) -> bool:
    return any(part.answers and part.id in work.attempts for part in sheet.released.parts)


def _under_another_name(
    paths: list[Path], sheet: Sheet, sheets: dict[str, Sheet]
) -> tuple[Path, Work] | None:
    if len(paths) > notebooks.MAX_NOTEBOOKS:
        raise NeedsAttention(f"The submission holds over {notebooks.MAX_NOTEBOOKS} notebooks.")
    found = {}
    for path in paths:
        name, work = _best_fit(path, sheets)
        if work and name == sheet.released.name and _is_begun(work, sheet):
            found[path] = work
    if len(found) > 1:
        raise NeedsAttention(
            f"{' and '.join(path.name for path in found)} may each be {sheet.released.name}.ipynb. "
            "Give that name to the one that should count, and grade again."
        )
    return next(iter(found.items()), None)


def _best_fit(path: Path, sheets: dict[str, Sheet]) -> tuple[str, Work | None]:
    """Notebooks can share the names of their cells, so the one that needs least repair is taken."""
    fits = {}
    for name, sheet in sheets.items():
        with suppress(OtherNotebook):
            fits[name] = _read(path, sheet)
    fewest = min((len(work.notes) for work in fits.values()), default=0)
    best = [(name, work) for name, work in fits.items() if len(work.notes) == fewest]
    return best[0] if len(best) == 1 else ("", None)


def _read(path: Path, sheet: Sheet) -> Work:
    try:
        if path.stat().st_size > notebooks.MAX_BYTES:
            raise NeedsAttention(
                f"It is over {notebooks.MAX_BYTES // 10**6} MB. Clear its outputs."
            )
        return mend(notebooks.parse_notebook(path.read_bytes()), sheet)
    except NeedsAttention as cause:
        raise type(cause)(f"{path.name}: {cause}") from cause
