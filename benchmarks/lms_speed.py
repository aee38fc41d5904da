"""Time and memory of `collect` and `export`, whole-process, for a simulated class.

    python benchmarks/lms_speed.py 60 600

No student code runs: the results are made up, and each notebook and page holds a 1 MB picture.
"""

import base64
import json
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from lms_downloads import Desk, Simulated, brightspace, brightspace_roster, work
from timing import row, run
from tiny_course import NAME, grade, make_course, notebook

PARTS = {f"part{number}": 2 for number in range(30)}
PICTURE = base64.b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(750_000)).decode()


def measure(label: str, folder: Path, *arguments: object) -> None:
    cost = run(folder, "nbassay", *arguments)
    row(label, f"{cost.seconds:.1f} s", f"{cost.megabytes:.0f} MB")


def graded_notebook() -> str:
    graded = notebook(PARTS)
    picture = {"output_type": "display_data", "metadata": {}, "data": {"image/png": PICTURE}}
    graded["cells"][1]["outputs"] = [picture]
    return json.dumps(graded)


def benchmark(students: int, root: Path) -> None:
    course, desk = make_course(root / "course", points=PARTS), Desk(root / "desk")
    people = [Simulated(f"sim{n}", "Simulated", f"S{n}", f"{n:07}", n) for n in range(students)]
    download = desk.zip((brightspace(p), work(PICTURE, p.name, p.email)) for p in people)
    collect = "collect", NAME, download, "--roster", desk.csv(brightspace_roster(people))
    print(f"{students} students")
    measure("collect", course.root, *collect)
    measure("collect again", course.root, *collect)
    graded = graded_notebook()
    for person in people:
        grade(course, person.username)
        (course.autograded(person.username, NAME) / f"{NAME}.ipynb").write_text(graded)
    for label, system in [
        ("export to csv, first", "csv"),
        ("export to csv", "csv"),
        ("export to brightspace, writing pages", "brightspace"),
        ("export to brightspace", "brightspace"),
    ]:
        measure(label, course.root, "export", NAME, "--to", system)
    (feedback,) = course.root.glob("exports/*.zip")
    print(f"  the feedback zip holds {feedback.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    for count in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            benchmark(int(count), Path(scratch))
