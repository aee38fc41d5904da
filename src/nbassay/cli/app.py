"""What all commands share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from nbassay.course.folder import Course

FLOW = (
    "demo init new status data release audit simulate collect autograde mark feedback report export"
)


class InOrderOfUse(typer.core.TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return sorted(self.commands, key=FLOW.split().index)


app = typer.Typer(
    cls=InOrderOfUse,
    help="Release, grade and return notebook assignments. Start with `nbassay demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

AssignmentName = Annotated[str, typer.Argument(metavar="ASSIGNMENT", help="A folder of source/.")]


def open_course(assignment: str) -> tuple["Course", str]:
    from nbassay.course.folder import Course

    course = Course.find()
    return course, course.named(assignment)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    folding = (Column(name, overflow="fold") for name in columns)
    table = Table(*folding, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text(printable(str(value))) for value in row))
    console = Console()
    console.width = console.width if console.is_terminal else 160
    console.print(Text(title, "bold"))
    if table.row_count:
        console.print(table)


def printable(text: str) -> str:
    """Students' file names and text must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of (done, total)."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
