"""`nbassay collect`: keep a download, find whose each file is, and bring submitted/ up to date.

Files reach collected/ before the ledger names them, and submitted/ follows from the ledger.
So a run that is killed leaves nothing that the next run does not finish.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from nbassay.course.folder import Course
from nbassay.course.submissions import SIMULATED_FILE
from nbassay.errors import Refusal
from nbassay.gradebook.book import Gradebook, Student
from nbassay.intake.lms.attempts import enter, worksheet_times
from nbassay.intake.lms.classlist import ClassList
from nbassay.intake.lms.decisions import assign
from nbassay.intake.lms.delivery import Choice, Courier, choose
from nbassay.intake.lms.layouts import BRIGHTSPACE, PLAIN
from nbassay.intake.lms.ledger import NOBODY, Ledger, Upload, collected
from nbassay.intake.lms.names import safe_file_name
from nbassay.intake.lms.placing import Directory, place
from nbassay.intake.lms.rosters import read_roster
from nbassay.intake.lms.unpacking import Download, hash_file, unpack


@dataclass
class Collection:
    classlist: ClassList
    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    untimed: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    unplaced: list[tuple[Upload, str]] = field(default_factory=list)  # each with the reason
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by student


def collect(
    course: Course,
    assignment: str,
    source: Path | None = None,
    roster_file: Path | None = None,
    decisions: Mapping[str, str] | None = None,
) -> Collection:
    """`decisions` gives files, by code or name, to students or to NOBODY."""
    roster = read_roster(roster_file, assignment) if roster_file else None
    home = collected(course, assignment)
    with (
        course.locked(assignment),
        course.locked("the class list"),
        _draft(home / ".draft") as draft,
    ):
        _check_course(course, assignment, source)
        classlist, ledger = ClassList.load(course), Ledger.load(course, assignment)
        download = unpack(source, draft, assignment, roster_file) if source else Download()
        if roster:
            folders = sorted({id for name in course.assignments for id in course.students(name)})
            classlist.merge(roster, assignment, folders)
        enter(ledger, download, worksheet_times(roster, assignment))
        for file, student in (decisions or {}).items():
            assign(ledger, classlist, assignment, file, student)
        reasons = place(ledger, classlist, assignment)

        _keep(home, draft, download, [path for path in (source, roster_file) if path])
        classlist.save(course)
        result = _settle(course, assignment, classlist, ledger, download)
    ignored = (u for u in ledger.uploads if ledger.owners.get(u.sender) == NOBODY)
    result.ignored = [f"{upload.origin.label} ({upload.code})" for upload in ignored]
    waiting = {upload.sender: upload for upload in ledger.unplaced}
    result.unplaced = [(upload, reasons[sender]) for sender, upload in waiting.items()]
    return result


@contextmanager
def _draft(draft: Path) -> Iterator[Path]:
    shutil.rmtree(draft, ignore_errors=True)  # left by a run that was killed
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):  # unless it holds something else
            draft.parent.rmdir()


def _check_course(course: Course, assignment: str, source: Path | None) -> None:
    folders = [course.submitted(student, assignment) for student in course.students(assignment)]
    if simulated := [folder for folder in folders if (folder / SIMULATED_FILE).exists()]:
        raise Refusal(
            f"submitted/ holds {len(simulated)} simulated submissions of {assignment}, and real "
            f"work must not be mixed with them. Delete the folders that hold {SIMULATED_FILE}, "
            f"such as {course.shown(simulated[0])}."
        )
    ours = (collected(course, assignment), *folders)
    if source and any(folder.is_relative_to(source.resolve()) for folder in ours):
        raise Refusal(
            f"{source} is, or holds, a folder that collect writes to. Name the download itself. "
            "Work that is already in submitted/ needs only `nbassay autograde`."
        )


def _keep(home: Path, draft: Path, download: Download, originals: list[Path]) -> None:
    for name in ("attempts", "originals"):
        (home / name).mkdir(exist_ok=True)
    for upload in download.uploads:
        if not (home / "attempts" / upload.folder).exists():
            (draft / upload.folder).rename(home / "attempts" / upload.folder)
    for path in filter(Path.is_file, originals):
        copy = home / "originals" / f"{hash_file(path)[:10]} {safe_file_name(path.name)}"
        if not copy.exists():
            shutil.copyfile(path, draft / ".original")
            (draft / ".original").rename(copy)


def _settle(
    course: Course, assignment: str, classlist: ClassList, ledger: Ledger, download: Download
) -> Collection:
    result, attempts = Collection(classlist), ledger.attempts()
    ledger.delivered = {student: ["", ""] for student in attempts} | ledger.delivered
    ledger.unfinished = True
    ledger.save(course, assignment)

    masters = {path.name for path in course.master(assignment).parent.glob("*.ipynb")}
    directory, shown = Directory(classlist, assignment), {u.folder for u in download.uploads}
    with _draft(course.submitted(".draft", assignment)) as draft:
        courier = Courier(course, assignment, ledger, draft)
        for student in sorted(ledger.delivered.keys() - attempts.keys()):
            result.notes[student] += courier.withdraw(student)
        for student, theirs in attempts.items():
            choice = choose(theirs, masters)
            changed = courier.deliver(student, choice)
            (result.changed if changed else result.unchanged).append(student)
            if not choice.graded.time:
                result.untimed.append(student)
            if notes := choice.notes + _remarks(student, theirs, choice, shown, directory):
                result.notes[student] += notes
    _enrol(course, classlist, sorted({*classlist.enrolled, *attempts}))
    ledger.unfinished = False
    ledger.save(course, assignment)

    expected = set(classlist.enrolled or classlist.people)
    excused = course.settings.course.excused.get(assignment, ())
    result.missing = sorted(expected.difference(course.students(assignment), excused))
    return result


def _remarks(
    student: str, attempts: list[Upload], choice: Choice, shown: set[str], directory: Directory
) -> list[str]:
    graded, origin = choice.graded, choice.graded.origin
    notes = list(dict.fromkeys(n for u in (attempts[-1], graded) for n in (*u.notes, u.doubt) if n))
    if graded.folder not in shown and any(u.folder in shown and u.notebooks for u in attempts):
        notes.append(f"This download holds an earlier attempt; attempts/{graded.folder} stays.")
    if origin.late:
        notes.append("Canvas calls this late but gives no time, so no penalty is taken here.")
    if origin.system == BRIGHTSPACE and not graded.time:
        notes.append(f"No time can be read from {origin.label!r}.")
    typed = directory.typed_in(graded)
    if typed and student not in typed and origin.system != PLAIN:
        others = ", ".join(map(directory.classlist.label, sorted(typed)))
        notes.append(f"The name or email in the notebook is that of {others}.")
    return notes


def _enrol(course: Course, classlist: ClassList, ids: list[str]) -> None:
    people = ((id, classlist.people[id]) for id in ids)
    with Gradebook.open(course) as book:
        book.update_students(
            Student(id, p.first, p.last, p.ids.get("email"), p.ids.get("number"))
            for id, p in people
        )
