"""Proving that the tests mark rightly, by grading work whose right mark is known."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nbassay.course.assignment import Assignment
from nbassay.course.results import PartResult, Result
from nbassay.course.work import Work
from nbassay.grading.catalogue import Entry, read_catalogue
from nbassay.grading.exam import Exam, solved, untouched
from nbassay.grading.workers import Task, Workers


@dataclass(frozen=True)
class Finding:
    kind: str
    part: str
    name: str
    score: str
    problems: list[str]


def audit(
    exam: Exam, workers: Workers, progress: Callable[[int, int], None] | None = None
) -> list[Finding]:
    entries = read_catalogue(exam.tests, exam.assignment)
    tasks: list[Task] = [(audit_master,), (audit_release,), *((audit_entry, e) for e in entries)]
    return workers.all(tasks, progress)


def audit_master(grader: Any) -> Finding:
    results = [_graded(grader, solved(grader.assignment)) for _ in range(2)]
    problems = [_loss(part) for part in _automatic(results[0]) if part.score != part.max]
    problems += ["two runs disagree"] * (results[0] != results[1])
    return Finding("master", "", "", _total(results[0]), problems)


def audit_release(grader: Any) -> Finding:
    result = _graded(grader, untouched(grader.assignment))
    problems = [f"{p.id} gets {_score(p)}" for p in _automatic(result) if p.score != 0]
    return Finding("release", "", "untouched", _total(result), problems)


def audit_entry(grader: Any, entry: Entry) -> Finding:
    assignment: Assignment = grader.assignment
    answers = next(part.answers for part in assignment.parts if part.id == entry.part)
    above = itertools.takewhile(lambda part: part.answers != answers, assignment.parts)
    parts = _automatic(_graded(grader, solved(assignment, entry.edited), *(p.id for p in above)))
    own = next(part for part in parts if part.id == entry.part)
    kept = [part for part in parts if part is not own or entry.kind == "alternative"]
    problems = [_loss(part) for part in kept if part.score != part.max]
    if entry.kind == "mistake":
        problems += _mistake_problems(grader, entry, own)
    return Finding(entry.kind, entry.part, entry.name, _score(own), problems)


def _mistake_problems(grader: Any, entry: Entry, own: PartResult) -> list[str]:
    if own.score is None or own.score == own.max:
        return [f"goes to a TA: {own.note}" if own.score is None else "keeps full marks"]
    assignment: Assignment = grader.assignment
    known = grader.symptoms(next(part for part in assignment.parts if part.id == entry.part))
    itself = next(symptoms for symptoms in known if symptoms.entry == entry)
    # The symptoms come from a run of their own, so they are this mistake's second run.
    weights = {t.item.nodeid: t.weight for t in grader.tests.by_part[entry.part]}
    lost = own.max * sum(map(weights.__getitem__, itself.failures)) / sum(weights.values())
    if abs(own.max - lost - own.score) > 1e-3:
        return ["two runs disagree"]
    others = [s.entry for s in known if s.entry.name in own.mistakes and s.entry.hint != entry.hint]
    if others:
        return [f"gets the hint of {other.name!r}" for other in others]
    if itself.telling and entry.hint not in own.message:
        alike = [
            s.entry.name
            for s in known
            if s is not itself and s.shown_by([*itself.failures.values()])
        ]
        return [f"gets no hint: it answers like {alike[0]!r}" if alike else "two runs disagree"]
    return []


def _graded(grader: Any, work: Work, *trusted: str) -> Result:
    return grader.grade(work, None, seen=False, trusted=trusted).result


def _automatic(result: Result) -> list[PartResult]:
    return [part for part in result.parts if part.automatic]


def _score(part: PartResult) -> str:
    return f"{'?' if part.score is None else format(part.score, 'g')}/{part.max:g}"


def _total(result: Result) -> str:
    return f"{result.auto_score:g}/{result.auto_max:g}"


def _loss(part: PartResult) -> str:
    return f"{part.id} gets {_score(part)}: {' '.join((part.note or part.message).split())}"
