"""A simulated class, built from the catalogue. Each submission says what was done to it."""

import json
import random
import re
import shutil

from nbassay.course.assignment import IDENTITY, Assignment, Role
from nbassay.course.folder import Course
from nbassay.course.submissions import SIMULATED_FILE
from nbassay.errors import Refusal
from nbassay.files import write_atomically
from nbassay.grading.catalogue import Entry, read_catalogue
from nbassay.grading.exam import notebook_text, solved

MAX_STUDENTS = 5000


def simulate(course: Course, name: str, students: int, seed: int = 0) -> list[str]:
    """Replaces an earlier simulated class. Every third student makes mistakes."""
    if not 0 < students <= MAX_STUDENTS:
        raise Refusal(f"--students must be from 1 to {MAX_STUDENTS}.")
    if course.is_plain(name):
        raise Refusal(f"{name} has no catalogue in grader_tests/ from which to simulate a class.")
    with course.locked(name):
        assignment = Assignment.load(course, name)
        catalogue = read_catalogue(course.tests(name), assignment)
        everything = [
            course.submitted(s, a) for a in course.assignments for s in course.students(a)
        ]
        if real := [
            folder
            for folder in everything
            if not (folder / SIMULATED_FILE).exists() and any(folder.iterdir())
        ]:
            raise Refusal(
                f"{real[0]} is real work, which a simulated class must not mix with. "
                "Simulate in another course: `nbassay init DIR`."
            )
        ids = [f"sim{number:03d}" for number in range(1, students + 1)]
        for old in set(course.students(name)) - set(ids):
            shutil.rmtree(course.submitted(old, name))
        for number, student in enumerate(ids, 1):
            edited, label = _student(
                assignment, catalogue, number, random.Random(f"{seed} {number}")
            )
            folder = course.submitted(student, name)
            write_atomically(folder / SIMULATED_FILE, json.dumps(label, indent=1) + "\n")
            work = solved(assignment, edited)
            write_atomically(folder / f"{name}.ipynb", notebook_text(assignment, work, {}))
    return ids


def _student(
    assignment: Assignment, catalogue: list[Entry], number: int, draw: random.Random
) -> tuple[dict[str, str], dict[str, object]]:
    mistakes = [entry for entry in catalogue if entry.kind == "mistake"]
    alternatives = [entry for entry in catalogue if entry.kind == "alternative"]
    errs = number % 3 == 0
    # Some mistakes are far commoner than others, as in a real class.
    commonness = [1 / (1 + rank * 7 % len(mistakes)) for rank in range(len(mistakes))]
    wanted = draw.choices(mistakes, commonness, k=draw.randint(1, 3)) if errs and mistakes else []
    wanted += draw.sample(alternatives, min(len(alternatives), draw.randint(0, 3)))
    answers = {part.id: part.answers for part in assignment.parts}
    edited: dict[str, str] = {}
    chosen: list[Entry] = []
    for entry in wanted:
        if all(answers[entry.part] != answers[other.part] for other in chosen):
            chosen.append(entry)
            edited |= entry.edited
    skipped = []
    for cell in assignment.cells:
        if cell.role is Role.WRITTEN and cell.type == "markdown":
            blank = errs and draw.random() < 0.15
            skipped += [cell.id] * blank
            edited[cell.id] = cell.source if blank else _shortened(cell.solution, draw)
    if first := next((cell for cell in assignment.cells if cell.role is Role.ANSWER), None):
        own_line = f"simulated_student = {number}"  # no two submissions have the same code
        edited[first.id] = f"{own_line}\n{edited.get(first.id, first.solution)}"
    edited[IDENTITY] = f"**Name:** Simulated student {number}\n\n**Email:** sim{number}@example.org"
    made = {
        kind: [[e.part, e.name] for e in chosen if e.kind == kind]
        for kind in ("mistake", "alternative")
    }
    return edited, {"simulated": True, **made, "skipped": skipped}


def _shortened(answer: str, draw: random.Random) -> str:
    """Some of the model answer's sentences."""
    sentences = re.split(r"(?<=[a-z)]\.)(?=\s+[A-Z])", answer)
    kept = [s for s in sentences if s.count("$") % 2 or "$$" in s or draw.random() < 0.7]
    return "".join(kept or sentences[:1]).strip()
