"""What lies in submitted/, and how to tell that its marks are out of date."""

import hashlib
from pathlib import Path

from nbassay.course.assignment import Assignment
from nbassay.course.folder import Course
from nbassay.files import digest, visible_files

TIMESTAMP_FILE = "timestamp.txt"  # nbgrader's; absent when the time is unknown
SIMULATED_FILE = "SIMULATED.txt"  # marks a submission that `nbassay simulate` made
RUBRIC_FILE = "rubric.toml"


def marking_digest(course: Course, assignment: Assignment) -> str:
    """Of everything on the course's side that decides a mark."""
    cells = [(c.id, c.source, c.solution * (c.type == "code")) for c in assignment.cells]
    points = [(part.id, part.points) for part in assignment.parts]
    tests = course.tests(assignment.name)
    shared = [path.read_bytes() for path in sorted(tests.parent.glob("*.py"))]
    return digest(
        cells, points, folder_digest(tests), *shared, course.settings.limits.trait_values()
    )


def fingerprint(work: str, marking: str) -> str:
    """A result stands while this is unchanged. It joins a folder_digest and a marking_digest."""
    return f"{work}:{marking}"


def folder_digest(folder: Path) -> str:
    hashes = []
    for path in visible_files(folder):
        if path.name != TIMESTAMP_FILE:
            with path.open("rb") as file:
                hashed = hashlib.file_digest(file, "sha256").hexdigest()
            hashes.append((path.relative_to(folder).as_posix(), hashed))
    return digest(hashes)
