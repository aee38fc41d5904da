"""`nbassay export`: the grade file and the feedback zip, for work that is ready to publish."""

import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from nbassay.course.folder import Course
from nbassay.errors import Refusal
from nbassay.files import write_atomically
from nbassay.intake.lms.classlist import ClassList
from nbassay.intake.lms.layouts import MOODLE
from nbassay.intake.lms.ledger import Ledger, Upload
from nbassay.intake.lms.placing import account_of
from nbassay.intake.lms.rosters import Person, participant_kind
from nbassay.reports.export_sheets import Entry, ImportFile, Table, plain_table
from nbassay.reports.standings import Standings, State, standings

CSV = "csv"
MENDS = {
    State.NOT_GRADED: "run `nbassay autograde {}`",
    State.STALE: "run `nbassay autograde {}`",
    State.NEEDS_ATTENTION: "mend the submission, or mark it by hand with `nbassay mark {}`",
    State.UNMARKED: "run `nbassay mark {}`",
    State.FLAGGED: "run `nbassay mark {}`",
}


@dataclass
class Export:
    grades: Path
    published: list[str]
    blank: dict[str, list[str]]  # students, by the reason
    notes: list[str] = field(default_factory=list)
    feedback: Path | None = None


def export(
    course: Course,
    assignment: str,
    system: str,
    output: Path | None = None,
    *,
    leave_blank: bool = False,
    column: str = "",
) -> Export:
    output = output or course.root / "exports" / f"{assignment}-{system}.csv"
    if output.is_dir():
        output /= f"{assignment}-{system}.csv"
    with course.locked(assignment):
        classlist, ledger = ClassList.load(course), Ledger.load(course, assignment)
        current = standings(course, assignment)
        _check(current, ledger)
        if system == CSV:
            table, strangers = plain_table(current, classlist.people), list[str]()
        else:
            table, strangers = _import_table(current, classlist, system, column)
        obstacles = _obstacles(current, ledger, strangers)
        if obstacles and not leave_blank:
            raise Refusal(
                f"Nothing was exported, because some work on {assignment} is not ready.\n"
                + "".join(f"{obstacle}\n" for obstacle in obstacles)
                + "To export the rest and leave these students blank, add --leave-blank."
            )
        result = _summary(current, ledger, strangers, output, table)
        if system != CSV:
            _write_feedback_zip(course, current, ledger, classlist, system, result)
        write_atomically(output, table.as_csv())
    return result


def _check(current: Standings, ledger: Ledger) -> None:
    name = current.assignment
    if ledger.unfinished:
        raise Refusal(f"collect was interrupted. Run `nbassay collect {name}` to finish it.")
    if current.problems:  # a mistyped extension would penalise someone
        raise Refusal("\n".join(current.problems))
    if not any(s.state not in (State.MISSING, State.EXCUSED) for s in current.students.values()):
        raise Refusal(f"No work on {name} has been handed in. Run `nbassay collect {name} ZIP`.")


def _import_table(
    current: Standings, classlist: ClassList, system: str, column: str
) -> tuple[Table, list[str]]:
    """And the students who have work but no row in it."""
    worksheet = participant_kind(current.assignment)
    key = worksheet if system == MOODLE and worksheet in classlist.sheets else system
    if key not in classlist.sheets:
        what = "grading worksheet" if system == MOODLE else "gradebook export"
        raise Refusal(
            f"{system.title()} knows students by the ids in its own {what}. Download that, and "
            f"run `nbassay collect {current.assignment} --roster FILE`."
        )
    rows, enrolled = classlist.rows[key], set(classlist.enrolled)
    idle = (State.MISSING, State.EXCUSED)
    working = {id for id, standing in current.students.items() if standing.state not in idle}
    entries = [
        Entry(classlist.people[id], row, current.students.get(id))
        for id, row in rows.items()
        if id in enrolled or id in working or key == worksheet
    ]
    table = ImportFile(current, classlist.sheets[key], entries, column).table()
    return table, sorted(working - rows.keys())


def _obstacles(current: Standings, ledger: Ledger, strangers: list[str]) -> list[str]:
    name, lines = current.assignment, []
    for state, mend in MENDS.items():
        by_reason = defaultdict(list)
        for id, standing in current.students.items():
            if standing.state is state:
                by_reason[standing.reason].append(id)
        if by_reason:
            lines.append(f"{state.capitalize()} ({mend.format(name)}):")
            lines += [f"  {', '.join(ids)}. {reason}".rstrip() for reason, ids in by_reason.items()]
    if strangers:
        lines.append(f"Not on the roster (give `nbassay collect {name}` a fresh one, or --assign):")
        lines.append(f"  {', '.join(strangers)}.")
    if ledger.unplaced:
        lines.append(f"Files with no student (run `nbassay collect {name}`):")
        lines += [f"  {upload.origin.label}" for upload in ledger.unplaced]
    return lines


def _summary(
    current: Standings, ledger: Ledger, strangers: list[str], output: Path, table: Table
) -> Export:
    result = Export(output, [], defaultdict(list), table.notes)
    for id, standing in current.students.items():
        if id in strangers:
            result.blank["not on the roster"].append(id)
        elif standing.total is None:
            result.blank[standing.state].append(id)
        else:
            result.published.append(id)
        if standing.timing.note:
            result.notes.append(standing.timing.note)
    if labels := [upload.origin.label for upload in ledger.unplaced]:
        result.notes.append(f"These files have no student and no grade: {', '.join(labels)}.")
    return result


def _write_feedback_zip(
    course: Course,
    current: Standings,
    ledger: Ledger,
    classlist: ClassList,
    system: str,
    result: Export,
) -> None:
    from nbassay.reports.feedback import write_feedback

    name, attempts = current.assignment, ledger.attempts()
    replies = {
        id: _reply(attempts.get(id, []), classlist.people.get(id, Person()), system, name)
        for id in result.published
    }
    if by_hand := [id for id, reply in replies.items() if not reply]:
        result.notes.append(
            f"Send these pages from feedback/ yourself, because no download from {system.title()} "
            f"gives them a place in the zip: {', '.join(by_hand)}."
        )
    write_feedback(course, name, standings=current)  # brings every page up to date
    path = result.grades.with_name(f"{result.grades.stem}-feedback.zip")
    path.unlink(missing_ok=True)  # an older zip must never lie beside newer grades
    if not any(replies.values()):
        return
    draft = path.with_name(f".{path.name}.draft")
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        with zipfile.ZipFile(draft, "w") as archive:  # not compressed: pages are mostly pictures
            for id in filter(replies.get, replies):
                page = course.feedback(id, name) / f"{name}.html"
                archive.writestr(f"{replies[id]}{name}-feedback.html", page.read_bytes())
        result.feedback = draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _reply(attempts: list[Upload], person: Person, system: str, assignment: str) -> str:
    """How a name in the zip starts. It must not reach a friend who uploaded the work."""
    for upload in reversed(attempts):
        kind, number = account_of(upload.origin, assignment) or ("", "")
        if upload.origin.system == system and person.ids.get(kind, number) == number:
            return upload.origin.reply
    return ""
