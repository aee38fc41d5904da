"""Commands that make pages: for students, TAs and the instructor."""

import getpass
from collections import Counter
from typing import Annotated
from urllib.parse import urlsplit

import typer

from nbassay.cli.app import AssignmentName, app, open_course, print_table, progress_bar
from nbassay.errors import Refusal

WHAT_PAGES_SAY = {
    "complete": "the grade",
    "unmarked": "some parts wait for a TA: run `nbassay mark {}`",
    "flagged": "some marks need another look: run `nbassay mark {}`",
    "needs attention": "a TA will look at the work: run `nbassay mark {}`",
    "not graded": "the work waits to be graded: run `nbassay autograde {}`",
    "stale": "the work waits to be graded again: run `nbassay autograde {}`",
    "excused": "the student is excused",
    "missing": "nothing was handed in",
}


@app.command()
def feedback(assignment: AssignmentName) -> None:
    """Write each student's feedback page."""
    from nbassay.reports.feedback import write_feedback

    course, name = open_course(assignment)
    with course.locked(name), progress_bar("Writing feedback") as progress:
        written = write_feedback(course, name, progress)
    if not written.states:
        raise Refusal(f"No work has been handed in for {name}. Run `nbassay collect` first.")
    counts = Counter(map(str, written.states.values()))
    rows = [(counts[state], says.format(name)) for state, says in WHAT_PAGES_SAY.items()]
    print_table(f"Feedback on {name}", ["Pages", "Say"], [row for row in rows if row[0]])
    unchanged = len(written.states) - written.changed
    page = course.shown(course.feedback("STUDENT", name) / f"{name}.html")
    print(f"{written.changed} written, {unchanged} unchanged: {page}")


@app.command()
def mark(
    assignment: AssignmentName,
    markers: Annotated[
        list[str] | None,
        typer.Option(
            "--as",
            metavar="NAME",
            help="Who is marking; by default, your login. Repeat it to give each TA a link.",
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 8765, or any free one.")
    ] = None,
) -> None:
    """Serve the TAs' marking page on this computer."""
    from nbassay.gradebook.book import Gradebook
    from nbassay.marking.desk import Desk
    from nbassay.marking.server import serve

    course, name = open_course(assignment)
    names = [" ".join(marker.split()) for marker in markers or [getpass.getuser()]]
    if not all(marker and marker.isprintable() for marker in names):
        raise Refusal("--as takes a TA's name, such as `--as ada`.")
    with Gradebook.open(course) as book:
        if not (students := list(book.recorded(name))):
            raise Refusal(f"Nothing of {name} has been graded. Run `nbassay autograde {name}`.")
        desk = Desk(book, name)
        with progress_bar("Reading answers") as progress:
            desk.answers.load(students, progress)
        serve(desk, names, port, _print_links)


def _print_links(links: dict[str, str]) -> None:
    print("Open your own link, and keep it to yourself: it gives access to everyone's work.\n")
    for marker, link in links.items():
        print(f"  {marker:{max(map(len, links))}}  {link}")
    port = urlsplit(link).port
    print(f"\nFrom another computer, first run: ssh -N -L {port}:127.0.0.1:{port} USER@THIS_HOST")
    print("Each mark is saved at once. Press Ctrl+C to stop.", flush=True)


@app.command()
def report(assignment: AssignmentName) -> None:
    """Write the class report: scores, hard parts, common mistakes and marking progress."""
    from nbassay.reports.report import write_report

    course, name = open_course(assignment)
    with progress_bar("Reading answers") as progress:
        path = write_report(course, name, progress)
    print(f"The report is in {path}. It names students, so keep it private.")
