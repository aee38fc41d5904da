"""The command that shows where the course stands."""

import gc
from typing import TYPE_CHECKING, Annotated

import typer

from nbassay.cli.app import app, print_table, printable

if TYPE_CHECKING:
    from nbassay.course.folder import Course
    from nbassay.reports.status import Status


@app.command()
def status(
    assignment: Annotated[
        str | None,
        typer.Argument(metavar="[ASSIGNMENT]", help="Show this one, student by student."),
    ] = None,
) -> None:
    """Show where each assignment stands, and the next step."""
    from nbassay.course.folder import Course
    from nbassay.reports.status import status_of

    gc.disable()  # a large class is many small records and no garbage: this saves a fifth
    course = Course.find()
    names = [course.named(assignment)] if assignment else course.assignments
    found = {name: status_of(course, name) for name in names}
    if not found:
        print("This course has no assignments. Run `nbassay new NAME`.")
        return
    if assignment and found[names[0]].standings.students:
        _print_students(found[names[0]])
    rows = [(name, _deadline(course, name), _summary(found[name])) for name in names]
    print_table(course.settings.course.title, ["Assignment", "Deadline", "Students"], rows)
    for warning in (warning for name in names for warning in found[name].warnings):
        print(printable(f"Warning: {warning}"))
    print("Next:")
    for name in names:
        print(printable(f"  {name}: {found[name].next_step}"))


def _deadline(course: "Course", name: str) -> str:
    deadline = course.settings.deadline(name)
    return f"{deadline:%Y-%m-%d %H:%M %Z}" if deadline else "none"


def _summary(found: "Status") -> str:
    counts = sorted(found.standings.counts.items(), key=lambda item: (-item[1], item[0]))
    late = f" ({found.late} late)" if found.late else ""
    return (", ".join(f"{count} {state}" for state, count in counts) or "none yet") + late


def _print_students(found: "Status") -> None:
    rows = [
        (
            id,
            "" if standing.student.name == id else standing.student.name,
            standing.state,
            standing.timing.days_late or "",
            "" if standing.total is None else f"{standing.total:g}",
            standing.reason,
        )
        for id, standing in found.standings.students.items()
    ]
    total = f"Total of {found.standings.maximum:g}"
    columns = ["Student", "Name", "State", "Days late", total, "Why"]
    print_table(found.standings.assignment, columns, rows)
