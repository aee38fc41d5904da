"""The class report: one page for the instructor."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from markupsafe import Markup

from nbassay.course.folder import Course
from nbassay.course.results import PartResult
from nbassay.errors import Refusal
from nbassay.files import write_atomically
from nbassay.gradebook.book import Gradebook, Student
from nbassay.gradebook.marks import Marked, read_marks
from nbassay.gradebook.rubrics import Items, PartKey, read_items
from nbassay.reports import markup, pages, similar
from nbassay.reports.pages import TEMPLATES, Handout
from nbassay.reports.standings import PartStanding, Standing, State, standings
from nbassay.reports.statistics import analyse_parts, distribution, share_of

MOST_LISTED = 10  # mistakes, items or clusters of one kind; the rest are folded away
LONG_ANSWER = 40  # words; shorter answers are alike by chance
NEAR_IDENTICAL = 0.7  # the share of three-word phrases in common

Entry = dict[str, Any]


@dataclass(frozen=True)
class _Lost:
    student: Student
    part: PartKey
    result: PartResult


def write_report(
    course: Course, assignment: str, progress: Callable[[int, int], None] | None = None
) -> Path:
    table = standings(course, assignment)
    with Gradebook.open(course) as book, book.reading() as db:
        marks, items = read_marks(db, assignment), read_items(db, assignment)
    listed = [
        s for s in table.students.values() if s.parts and s.state is not State.NEEDS_ATTENTION
    ]
    if not listed:
        raise Refusal(
            f"No work on {assignment} is graded as it now stands. "
            f"Run `nbassay autograde {assignment}`."
        )
    current = {standing.student.id for standing in listed}
    marks = [m for m in marks if m.slot.student in current and m.slot.manual is not None]
    handout, lost = Handout.load(course, assignment), _lost_points(listed)
    automatic = (share_of([part for part in s.parts if part.automatic]) for s in listed)
    totals = [standing.total for standing in listed if standing.total is not None]
    page = TEMPLATES.get_template("report.html").render(
        course=course.settings.course.title,
        handout=handout,
        made=datetime.now(course.settings.zone),
        table=table,
        grades=distribution(totals, table.maximum),
        automatic=distribution([100 * share for share in automatic if share is not None], 100),
        parts=analyse_parts(listed),
        graded=len(listed),
        mistakes=_named_mistakes(lost),
        missed=_missed_items(marks, items),
        unrecognised=_unrecognised(course, assignment, lost),
        alike=_near_identical(_long_answers(course, assignment, listed, progress)),
        markers=Counter(marked.mark.marker for marked in marks).most_common(),
        most_listed=MOST_LISTED,
    )
    path = course.root / "reports" / f"{assignment}.html"
    write_atomically(path, page)
    return path


def _lost_points(listed: list[Standing]) -> list[_Lost]:
    return [
        _Lost(standing.student, (part.notebook, part.id), part.result)
        for standing in listed
        for part in standing.parts
        if part.result and part.automatic and (part.score or 0) < part.max
    ]


def _named_mistakes(lost: list[_Lost]) -> list[Entry]:
    found = defaultdict(list)
    for loss in lost:
        for name in loss.result.mistakes:
            found[loss.part, name].append(loss.result.message)
    return [
        {"part": part[1], "name": name, "count": len(told), "told": min(told, key=len)}
        for (part, name), told in sorted(found.items(), key=lambda pair: -len(pair[1]))
    ]


def _missed_items(marks: list[Marked], items: dict[PartKey, Items]) -> list[Entry]:
    """Credits that were withheld and deductions that were made, among answers marked by rubric."""
    itemised = [m for m in marks if (m.mark.choice.ticked or not m.mark.score) and not m.mark.flag]
    marked = Counter(m.slot[1:3] for m in itemised)
    missed = Counter(
        (m.slot[1:3], item)
        for m in itemised
        for item in items.get(m.slot[1:3], ())
        if item.points and (item.points > 0) != (item.id in m.mark.choice.ticked)
    )
    return [
        {"part": part[1], "item": item, "count": count, "of": marked[part]}
        for (part, item), count in missed.most_common()
    ]


def _unrecognised(course: Course, assignment: str, lost: list[_Lost]) -> list[Entry]:
    found = defaultdict(list)
    for loss in lost:
        if loss.result.unrecognised:
            found[loss.part, loss.result.unrecognised].append(loss)

    def example(loss: _Lost) -> Markup:
        cells = pages.read_cells(
            pages.graded_notebook(course, loss.student.id, assignment, loss.part[0])
        )
        return markup.python(pages.text_of_answer(cells, loss.result.cells))

    shared = sorted((losses for losses in found.values() if len(losses) > 1), key=len, reverse=True)
    return [
        {"part": losses[0].part[1], "students": [loss.student for loss in losses]}
        | {"told": losses[0].result.message, "code": example(losses[0])}
        for losses in shared
    ]


def _long_answers(
    course: Course,
    assignment: str,
    listed: list[Standing],
    progress: Callable[[int, int], None] | None,
) -> dict[PartKey, dict[Student, str]]:
    answers: dict[PartKey, dict[Student, str]] = defaultdict(dict)
    for done, standing in enumerate(listed, 1):
        written: dict[str, list[PartStanding]] = defaultdict(list)
        for part in standing.parts:
            if not part.automatic and part.auto is None:
                written[part.notebook].append(part)
        for notebook, parts in written.items():
            path = pages.graded_notebook(course, standing.student.id, assignment, notebook)
            cells = pages.read_cells(path)
            for part in parts:
                text = pages.text_of_answer(cells, part.result.cells if part.result else ())
                if markup.count_words(text) >= LONG_ANSWER:
                    answers[notebook, part.id][standing.student] = text
        if progress:
            progress(done, len(listed))
    return answers


def _near_identical(answers: dict[PartKey, dict[Student, str]]) -> list[Entry]:
    entries = []
    for part, texts in answers.items():
        students = {student.id: student for student in texts}
        phrases = {student.id: similar.phrases(text, 3) for student, text in texts.items()}
        for first, *others in similar.clusters(phrases, NEAR_IDENTICAL):
            if others:
                likeness = {id: similar.likeness(phrases[first], phrases[id]) for id in others}
                furthest = min(others, key=likeness.__getitem__)
                entries.append(
                    {"part": part[1], "likeness": likeness[furthest]}
                    | {"students": [students[id] for id in (first, *others)]}
                    | {"samples": [(students[id], texts[students[id]]) for id in (first, furthest)]}
                )
    return sorted(entries, key=lambda entry: (-entry["likeness"], -len(entry["students"])))
