"""nbassay against stock nbgrader and Otter, on one machine in one run. See docs/performance.md."""

import argparse
import re
import tempfile
from pathlib import Path

from peers import Nbgrader, for_a_class, otter_per_student, side_by_side
from timing import Cost, row, run

from nbassay.course.folder import Course


def ours(course: Course, name: str) -> Cost:
    return run(course.root, "nbassay", "autograde", name) + run(
        course.root, "nbassay", "feedback", name
    )


def compare(work: str, seconds: float, peer: str, theirs: float) -> None:
    row(work, f"{seconds:.1f} s", peer, f"{theirs:.1f} s", f"{theirs / seconds:.1f}")


def change_a_weight(course: Course, name: str) -> None:
    for path in sorted(course.tests(name).glob("test_*.py")):
        text, found = re.subn(r"weight=([\d.]+)", r"weight=1 + \1", path.read_text(), count=1)
        if found:
            path.write_text(text)
            return
    raise SystemExit(f"No test of {name} has a weight to change.")


def resubmit(course: Course, name: str, student: str) -> None:
    path = course.submitted(student, name) / f"{name}.ipynb"
    path.write_text(path.read_text().replace("simulated_student = ", "simulated_student = -"))


def benchmark(folder: Path, name: str, students: int, sample_size: int, seed: int) -> None:
    run(folder, "nbassay", "init", "course")
    course = Course.find(folder / "course")
    run(course.root, "nbassay", "release", name)
    run(course.root, "nbassay", "simulate", name, "--students", students, "--seed", seed)
    first = ours(course, name).seconds
    change_a_weight(course, name)
    regrade = run(course.root, "nbassay", "autograde", name).seconds
    sample = course.students(name)[:sample_size]  # a third of these have mistakes, too
    resubmit(course, name, sample[2])
    resubmission = ours(course, name).seconds

    stock = Nbgrader(folder / "stock", course, name, sample)
    grading, feedback = stock.autograde(), stock.feedback()
    idle_grading, idle_feedback = stock.autograde(), stock.feedback()  # nothing is left to do
    start_up = idle_grading + idle_feedback
    halves = [Nbgrader(folder / f"half{n}", course, name, sample[n::2]) for n in (0, 1)]
    whole = f"{name}, {students} students"
    for peer, seconds in (
        ("nbgrader", grading + feedback),
        ("nbgrader, split", side_by_side(halves)),
    ):
        compare(whole, first, peer, for_a_class(start_up, seconds, sample_size, students))
    compare(
        whole,
        first,
        "Otter",
        students * otter_per_student(folder / "otter", course, name, sample[1:3]),
    )
    # A regrade is the same work for nbgrader as the first grading.
    compare(
        "regrade", regrade, "nbgrader", for_a_class(idle_grading, grading, sample_size, students)
    )
    compare("one resubmission", resubmission, "nbgrader", stock.grade("--student", sample[2]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assignments", nargs="*", default=["bayesian_strength", "loss_and_leakage"])
    parser.add_argument("--students", type=int, default=60)
    parser.add_argument("--sample", type=int, default=6, help="students timed with nbgrader")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    row("Work", "nbassay", "Peer", "Peer's time", "Ratio")
    row(*["---"] * 5)
    for name in options.assignments:
        with tempfile.TemporaryDirectory() as folder:
            benchmark(Path(folder), name, options.students, options.sample, options.seed)


if __name__ == "__main__":
    main()
