"""Each command at the usual size and at ten times that. See docs/performance.md."""

import argparse
import tempfile
import tomllib
from pathlib import Path

from timing import Cost, row, run

from nbassay.course.folder import Course


def new_course(folder: Path, name: str) -> Course:
    run(folder.parent, "nbassay", "init", folder)
    run(folder, "nbassay", "release", name)
    return Course.find(folder)


def with_a_class(folder: Path, name: str, students: int) -> dict[str, Cost]:
    new_course(folder, name)
    run(folder, "nbassay", "simulate", name, "--students", students)
    commands = {
        "autograde": ["autograde", name],
        "feedback": ["feedback", name],
        "autograde, nothing to do": ["autograde", name],
        "status": ["status"],
        "export": ["export", name, "--to", "csv", "--leave-blank"],
        "report": ["report", name],
        "--help": ["--help"],
    }
    return {label: run(folder, "nbassay", *command) for label, command in commands.items()}


def with_a_catalogue(folder: Path, name: str, copies: int) -> dict[str, Cost]:
    """What release and audit cost grows with the catalogue, not with the class."""
    run(folder.parent, "nbassay", "init", folder)
    path = Course.find(folder).tests(name) / "catalogue.toml"
    text = path.read_text()
    path.write_text("\n".join(text.replace('\nname = "', f'\nname = "{n} ') for n in range(copies)))
    entries = sum(map(len, tomllib.loads(path.read_text()).values()))
    print(f"{name} with {entries} catalogue entries")
    return {command: run(folder, "nbassay", command, name) for command in ("release", "audit")}


def table(usual: dict[str, Cost], tenfold: dict[str, Cost]) -> None:
    row("Command", "Usual", "Tenfold", "Memory, usual", "Memory, tenfold")
    row(*["---"] * 5)
    for label in usual:
        costs = usual[label], tenfold[label]
        row(
            label, *(f"{c.seconds:.2f} s" for c in costs), *(f"{c.megabytes:.0f} MB" for c in costs)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assignment", default="bayesian_strength", help="for the class")
    parser.add_argument("--audited", default="cross_validation", help="for release and audit")
    parser.add_argument("--students", type=int, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        table(
            *(
                with_a_class(folder / f"class{n}", options.assignment, n * options.students)
                for n in (1, 10)
            )
        )
        table(*(with_a_catalogue(folder / f"catalogue{n}", options.audited, n) for n in (1, 10)))


if __name__ == "__main__":
    main()
