"""The text that release writes or fills in."""

import json
import re
from collections.abc import Callable

from nbassay.course.folder import Course

ROLE = re.compile(r"\{(course|data|eval)\}`([^`]+)`")
IDENTITY_TEXT = "**Name:** \n\n**Email:** \n\n*Double-click this cell to fill it in.*"
RULES = """\
- Run the cells in order, beginning with the collapsed set-up cell. It carries the data, so there \
is nothing to install or upload; install nothing.
- Replace each `...` and each TODO. Keep the given names, and keep the supplied cells as they are. \
You may add cells of your own.
- Compute your answers in code and leave them unrounded. In text, give four significant digits.
- Label both axes of every plot, with units.
- The visible checks look only at type and shape. A tick does not mean that an answer is right.
- To add handwritten work, paste a photograph into the answer's text cell (on Colab, use *Insert \
image*), and say what it shows between the square brackets that appear.
- To hand in, restart and run all cells, read the last cell's output, and save. Then download the \
`.ipynb` file: *File > Download* in Jupyter, or *File > Download > Download .ipynb* on Colab."""


def filled(source: str, fillers: dict[str, Callable[[str], str]]) -> str:
    """Fills the roles that have a filler, and leaves the others."""
    return ROLE.sub(lambda m: fillers[m[1]](m[2]) if m[1] in fillers else m[0], source)


def course_text(course: Course, name: str, key: str) -> str:
    deadline = course.settings.deadline(name)
    due = deadline and f"{deadline:%A} {deadline.day} {deadline:%B %Y, %H:%M} ({deadline.tzinfo})"
    texts = {
        "title": course.settings.course.title,
        "deadline": due or "as announced by your instructor",
        "rules": RULES,
    }
    if key not in texts:
        raise ValueError(f"{{course}}`{key}` is unknown. Use one of {', '.join(texts)}.")
    return texts[key]


def data_text(course: Course, file: str) -> str:
    path = course.data / f"{file}.json"
    try:
        return json.loads(path.read_bytes())["description"]
    except (OSError, ValueError, KeyError) as error:
        raise ValueError(f'{{data}}`{file}` needs a "description" in {path}.') from error


def as_prose(value: object) -> str:
    if isinstance(value, float):
        rounded = float(f"{value:.4g}")
        return f"{rounded:.0f}" if 1000 <= abs(rounded) < 1e7 else f"{value:#.4g}"
    return str(value)
