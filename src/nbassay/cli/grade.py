"""Commands that run student code."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nbassay.cli.app import AssignmentName, app, open_course, print_table, printable, progress_bar
from nbassay.cli.prepare import release_all
from nbassay.errors import Refusal

if TYPE_CHECKING:
    from nbassay.course.folder import Course
    from nbassay.grading.autograde import Options

NoSandbox = Annotated[
    bool, typer.Option("--no-sandbox", help="Let notebooks read, write and connect as you can.")
]
DEMO_STUDENTS = 6
LISTED_IN_FULL = 40  # in a larger batch, only those who need a person are listed


@app.command()
def autograde(
    assignment: AssignmentName,
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="Grade just this one, again.")
    ] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Grade the whole class again.")] = False,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Default: all cores.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
    ] = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Grade the submissions that are new or changed."""
    from nbassay.grading.autograde import Options

    if scheduler and jobs:
        raise Refusal("--jobs is for this machine. A cluster grades on all its workers' threads.")
    course, name = open_course(assignment)
    grade_class(course, name, Options(student, jobs, not no_sandbox, scheduler, everyone))


def grade_class(course: "Course", name: str, options: "Options") -> None:
    from nbassay.grading.autograde import autograde
    from nbassay.reports.standings import standings

    with progress_bar(f"Grading {name}") as progress:
        batch = autograde(course, name, options, progress)
    now = standings(course, name)
    results = {id: s.result for id, s in now.students.items() if s.result}
    stuck = [id for id, result in results.items() if result.status == "needs_attention"]
    listed = batch.graded if len(batch.graded) <= LISTED_IN_FULL else []
    if rows := [_row(id, results[id]) for id in sorted({*listed, *stuck}) if id in results]:
        print_table(name, ["Student", "Automatic", "Parts for a TA", "Notes"], rows)
    if moved := [
        (
            id,
            move.part,
            "-" if move.why == "part added" else _points(move.old),
            "-" if move.why == "part removed" else _points(move.new),
            " ".join(filter(None, (move.why, move.flag))),
        )
        for id, moves in sorted(batch.moves.items())
        for move in moves
    ]:
        print_table("Marks that moved", ["Student", "Part", "Was", "Now", "Why"], moved)
    for line in [*now.problems, *(f"{id} has left submitted/." for id in batch.withdrawn)]:
        print(printable(line))
    unchanged = len(results.keys() - set(batch.graded))
    counts = f"{len(batch.graded)} graded, {unchanged} unchanged, {len(stuck)} needing attention"
    print(f"{name}: {counts}.")
    if not results and not batch.graded:
        print(f"Nothing has been handed in. Run `nbassay collect {name} ZIP_OR_DIR`.")


def _row(student: str, result: Any) -> list[object]:
    if result.status == "needs_attention":
        return [student, "needs attention", "all", "\n".join(result.notes)]
    waiting = sum(part.score is None for part in result.parts)
    return [student, f"{result.auto_score:g}/{result.auto_max:g}", waiting, "\n".join(result.notes)]


def _points(score: float | None) -> str:
    return "for a TA" if score is None else f"{score:g}"


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new folder.")] = Path("demo"),
) -> None:
    """Make a course, release it, and grade a small simulated class."""
    from nbassay.course.scaffold import init_course
    from nbassay.execution.sandbox import why_unavailable
    from nbassay.grading.autograde import Options
    from nbassay.grading.simulate import simulate
    from nbassay.reports.feedback import write_feedback

    course = init_course(folder)
    release_all(course, course.assignments)
    options = Options(sandboxed=why_unavailable() is None)  # only the course's own code runs
    for name in course.assignments:
        students = simulate(course, name, DEMO_STUDENTS)
        grade_class(course, name, options)
        write_feedback(course, name)
    name = course.assignments[0]
    page = course.feedback(students[2], name).relative_to(course.root) / f"{name}.html"
    print(f"\nOpen {folder / page} to see a simulated student's feedback.")
    print(f"Then, in {folder}, try `nbassay mark {name}` and `nbassay status`.")
