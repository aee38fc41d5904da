"""Commands that make and release a course."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nbassay.cli.app import AssignmentName, app, open_course, print_table, progress_bar
from nbassay.errors import Refusal

if TYPE_CHECKING:
    from nbassay.course.folder import Course

SomeAssignment = Annotated[
    str | None, typer.Argument(metavar="[ASSIGNMENT]", help="A folder of source/. Default: all.")
]
data = typer.Typer(help="Choose the course's data.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(data, name="data")


def open_assignments(assignment: str | None) -> tuple["Course", list[str]]:
    from nbassay.course.folder import Course

    course = Course.find()
    ours = [name for name in course.assignments if not course.is_plain(name)]
    if not assignment and not ours:
        raise Refusal("No assignment has tests in grader_tests/. Start one with `nbassay new`.")
    return course, [course.named(assignment)] if assignment else ours


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")]) -> None:
    """Make a course that holds the three assignments."""
    from nbassay.course.scaffold import init_course

    course = init_course(folder)
    print(f"Made a course in {folder}, with {', '.join(course.assignments)}.")
    print("It holds the answers, so keep it private.")
    print(f"Next: cd {folder}, set the deadlines in course_config.py, and run `nbassay release`.")


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Such as heat_capacity.")],
) -> None:
    """Add a small working assignment, to make your own."""
    from nbassay.course.folder import Course
    from nbassay.course.scaffold import new_assignment

    course = Course.find()
    for path in new_assignment(course, name):
        print(f"Wrote {path.relative_to(course.root)}")
    print(f"Next: edit them, then run `nbassay release {name}` and `nbassay audit {name}`.")


@data.command()
def use(
    name: Annotated[
        str, typer.Argument(metavar="md|simulated", help="An entry of data/sources.py.")
    ],
    copy: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="A copy to use in place of a download."),
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="For fresh simulated numbers.")] = None,
) -> None:
    """Choose the homework's curve: the real one, or a simulated one."""
    from nbassay.course.data import use_data
    from nbassay.course.folder import Course

    course = Course.find()
    path = use_data(course, name, copy, seed)
    print(f"data/{path.name} is now the {name} data.")
    for assignment, files in course.settings.course.data.items():
        if path.name in files:
            print(f"Next: nbassay release {assignment}")


@app.command()
def release(assignment: SomeAssignment = None) -> None:
    """Write the student notebooks and the worked solutions."""
    release_all(*open_assignments(assignment))


def release_all(course: "Course", names: list[str]) -> None:
    from nbassay.release.publish import release

    rows = []
    for name in names:
        with progress_bar(f"Releasing {name}") as progress:
            parts = release(course, name, progress).parts
        total = sum(part.points for part in parts)
        automatic = sum(part.points for part in parts if part.automatic)
        rows.append(
            [name, f"{total:g}", f"{automatic:g}", course.release(name).relative_to(course.root)]
        )
    print_table("Released", ["Assignment", "Points", "Automatic", "Hand out"], rows)


@app.command()
def audit(
    assignment: SomeAssignment = None,
    mutate: Annotated[
        bool, typer.Option("--mutate", help="Also try small edits of the solutions.")
    ] = False,
) -> None:
    """Prove that the hidden tests mark rightly. Exits with 1 if not."""
    course, names = open_assignments(assignment)
    faults = sum(_audit_one(course, name, mutate) for name in names)
    print(f"The audit failed: {faults} to mend." if faults else "The audit passed.")
    raise typer.Exit(bool(faults))


def _audit_one(course: "Course", name: str, mutate: bool) -> int:
    from nbassay.grading.audit import audit
    from nbassay.grading.mutate import survivors
    from nbassay.grading.workers import Workers
    from nbassay.release.draft import draft
    from nbassay.release.publish import authors_exam

    made = draft(course, name)
    exam = authors_exam(course, made.assignment)
    with Workers(exam) as workers:
        with progress_bar(f"Auditing {name}") as progress:
            findings = audit(exam, workers, progress)
        rows = [(f.kind, f.part, f.name, f.score, "\n".join(f.problems) or "ok") for f in findings]
        print_table(name, ["Work", "Part", "Name", "Score", "Verdict"], rows)
        faults = sum(bool(finding.problems) for finding in findings)
        if not mutate:
            return faults
        with progress_bar(f"Mutating {name}") as progress:
            tried, unnoticed = survivors(made.assignment, made.regions, workers, progress)
    edits = [(s.part, s.edit, ", ".join(s.changed) or "nothing") for s in unnoticed]
    print_table(
        f"{name}: {len(edits)} of {tried} edits passed every test",
        ["Part", "Edit", "Changes"],
        edits,
    )
    return faults + sum(bool(survivor.changed) for survivor in unnoticed)


@app.command()
def simulate(
    assignment: AssignmentName,
    students: Annotated[int, typer.Option(metavar="N", help="The size of the class.")],
    seed: Annotated[int, typer.Option(metavar="N", help="For another class.")] = 0,
) -> None:
    """Put a simulated class in submitted/, to try the course."""
    from nbassay.grading.simulate import simulate

    course, name = open_course(assignment)
    print(f"Simulated {len(simulate(course, name, students, seed))} students in submitted/.")
    print(f"Next: nbassay autograde {name}")
