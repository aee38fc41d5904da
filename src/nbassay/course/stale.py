"""What a release is made from, and whether that has changed since."""

import hashlib

from nbassay.course.assignment import read_notebook, text_of
from nbassay.course.folder import Course
from nbassay.errors import Refusal
from nbassay.files import digest

MAX_DATA_BYTES = 10 << 20


def data_of(course: Course, name: str) -> dict[str, bytes]:
    files = {}
    for file in course.settings.course.data.get(name, []):
        path = course.data / file
        if not path.is_file():
            raise Refusal(f"{path} is missing. Restore it, or take it out of c.Course.data.")
        if path.stat().st_size > MAX_DATA_BYTES:
            raise Refusal(f"{path} is over {MAX_DATA_BYTES >> 20} MB, too much for a notebook.")
        files[file] = path.read_bytes()
    return files


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def master_digest(course: Course, name: str) -> str:
    """Of what a release is made from. Running or saving the master does not change it."""
    master, cells = course.master(name), []
    for cell in read_notebook(master)["cells"]:
        marks = cell.get("metadata", {}).get("nbgrader", {})
        role = [marks.get(key) or None for key in ("grade_id", "grade", "solution", "task")]
        cells.append((cell["cell_type"], text_of(cell), role, float(marks.get("points") or 0)))
    modules = [path.read_text("utf-8-sig") for path in sorted(master.parent.glob("*.py"))]
    return digest(cells, modules)[:16]


def why_stale(course: Course, name: str) -> str | None:
    """For an assignment that has been released."""
    stamp = read_notebook(course.release(name))["metadata"]["nbassay"]
    now = {file: sha256(content) for file, content in data_of(course, name).items()}
    if changed := [
        file for file in now | stamp["data"] if now.get(file) != stamp["data"].get(file)
    ]:
        return (
            f"data/{changed[0]} has changed since {name} was released. If students have that "
            f"release, restore the file; otherwise run `nbassay release {name}`."
        )
    if master_digest(course, name) != stamp["master"]:
        return f"source/{name} has changed since it was released. Run `nbassay release {name}`."
    if not any(course.tests(name).glob("**/*.py")):
        return (
            f"{name} was released with tests in grader_tests/{name}, which are gone. Restore them."
        )
    return None
