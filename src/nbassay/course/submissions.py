"""What lies in submitted/, and how to tell that its marks are out of date."""

import hashlib
from pathlib import Path

from nbassay.course.assignment import Assignment
from nbassay.course.folder import Course
from nbassay.course.rubric import RUBRIC_FILE, read_rubrics
from nbassay.files import digest, visible_files

TIMESTAMP_FILE = "timestamp.txt"  # nbgrader's; absent when the time is unknown
SIMULATED_FILE = "SIMULATED.txt"  # marks a submission that `nbassay simulate` made
# By these nbgrader's exchange finds the submission that a page of feedback belongs to.
EXCHANGE_FILES = (TIMESTAMP_FILE, "submission_secret.txt")
RECEIPTS = {*EXCHANGE_FILES, SIMULATED_FILE}
DATA_SUFFIXES = {".csv", ".tsv", ".dat", ".json", ".npy", ".npz", ".pkl", ".pt", ".pyc", ".ini"}


def may_hold_answers(path: Path) -> bool:
    """Of a file beside the graded notebooks, such as a scan."""
    return path.name not in RECEIPTS and path.suffix.lower() not in DATA_SUFFIXES


def marking_digest(course: Course, assignment: Assignment) -> str:
    """Of the course's files and settings that decide a mark. An upgrade leaves marks standing."""
    cells = [(c.id, c.source, c.solution * (c.type == "code")) for c in assignment.cells]
    points = [(part.id, part.points) for part in assignment.parts]
    tests = course.tests(assignment.name)
    files = [path for path in visible_files(tests) if path.name != RUBRIC_FILE]
    shown = {part: rubric.show for part, rubric in read_rubrics(tests).items() if rubric.show}
    written = files_digest(tests.parent, [*files, *sorted(tests.parent.glob("*.py"))])
    return digest(cells, points, written, shown, course.settings.limits.trait_values())


def fingerprint(work: str, marking: str) -> str:
    """A result stands while this is unchanged. It joins a folder_digest and a marking_digest."""
    return f"{work}:{marking}"


def folder_digest(folder: Path) -> str:
    return files_digest(folder, [p for p in visible_files(folder) if p.name != TIMESTAMP_FILE])


def files_digest(folder: Path, paths: list[Path]) -> str:
    hashes = []
    for path in paths:
        with path.open("rb") as file:
            hashed = hashlib.file_digest(file, "sha256").hexdigest()
        hashes.append((path.relative_to(folder).as_posix(), hashed))
    return digest(hashes)
