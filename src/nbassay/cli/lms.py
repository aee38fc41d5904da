"""Commands that bring work in from an LMS and send grades back."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nbassay.cli.app import AssignmentName, app, open_course, print_table, printable
from nbassay.errors import Refusal

if TYPE_CHECKING:
    from nbassay.intake.lms.collect import Collection


class System(StrEnum):
    CSV = "csv"
    BRIGHTSPACE = "brightspace"
    CANVAS = "canvas"
    MOODLE = "moodle"


@app.command()
def collect(
    assignment: AssignmentName,
    download: Annotated[
        Path | None,
        typer.Argument(
            metavar="[ZIP_OR_DIR]",
            exists=True,
            help="A Brightspace, Canvas or Moodle download, a folder of notebooks, or just one.",
        ),
    ] = None,
    roster: Annotated[
        Path | None,
        typer.Option(
            metavar="CSV",
            exists=True,
            dir_okay=False,
            help="The gradebook export; for Moodle, the grading worksheet. It is remembered.",
        ),
    ] = None,
    assign: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE=STUDENT", help="Give a file, by code or name, to a student."),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Give a file to nobody.")
    ] = None,
) -> None:
    """Put each student's latest work in submitted/. Safe to repeat."""
    from nbassay.intake.lms.collect import collect
    from nbassay.intake.lms.ledger import NOBODY

    decisions = dict.fromkeys(ignore or (), NOBODY)
    for decision in assign or ():
        file, _, student = map(str.strip, decision.rpartition("="))
        if not (file and student):
            raise Refusal(f"--assign {decision!r} must be written FILE=STUDENT.")
        decisions[file] = student
    course, name = open_course(assignment)
    _print_collection(name, collect(course, name, download, roster, decisions))


def _print_collection(name: str, result: "Collection") -> None:
    label = result.classlist.label
    total = len(result.changed) + len(result.unchanged)
    _say(f"{name}: work from {total} in submitted/, {len(result.changed)} new or changed.")
    if result.changed and result.unchanged:
        _say(f"New or changed: {', '.join(result.changed)}.")
    if result.untimed:
        _say(f"The time of submission is unknown for {len(result.untimed)}; they are never late.")
    if not result.classlist.sheets:
        _say("There is no roster, so students are named after the download. Add --roster CSV.")
    if result.missing:
        _say(f"Missing ({len(result.missing)}): {', '.join(map(label, result.missing))}.")
    if result.ignored:
        _say(f"Ignored: {', '.join(result.ignored)}.")
    if result.notes:
        notes = ((label(id), " ".join(notes)) for id, notes in sorted(result.notes.items()))
        print_table("\nNotes", ("Student", "Note"), notes)
    if result.unplaced:
        rows = ((upload.code, upload.origin.label, why) for upload, why in result.unplaced)
        print_table("\nFiles that could not be placed", ("Code", "File", "Why"), rows)
        code = result.unplaced[0][0].code
        _say(f"They are in collected/{name}/attempts/. Decide each like this:")
        _say(f"  nbassay collect {name} --assign {code}=STUDENT    or    --ignore {code}")
    if result.changed:
        _say(f"Next: nbassay autograde {name}")


@app.command()
def export(
    assignment: AssignmentName,
    to: Annotated[System, typer.Option(case_sensitive=False, help="Where the grades go.")],
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, a file in exports/.")
    ] = None,
    leave_blank: Annotated[
        bool, typer.Option("--leave-blank", help="Give no grade for work that is not ready.")
    ] = False,
    column: Annotated[
        str, typer.Option(metavar="TITLE", help="The LMS's grade item, if it has another name.")
    ] = "",
) -> None:
    """Write the grades, and for an LMS the feedback zip."""
    from nbassay.reports.export import export

    course, name = open_course(assignment)
    try:
        result = export(course, name, to.value, output, leave_blank=leave_blank, column=column)
    except Refusal as refusal:
        raise Refusal(printable(str(refusal))) from refusal  # it quotes students' file names
    _say(f"Grades ({len(result.published)}): {result.grades}")
    if result.feedback:
        _say(f"Feedback: {result.feedback}")
    for reason, students in result.blank.items():
        _say(f"No grade, {reason} ({len(students)}): {', '.join(students)}.")
    for note in result.notes:
        _say(note)


def _say(text: str) -> None:
    typer.echo(printable(text))
