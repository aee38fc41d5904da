"""A part as the marking page shows it: its question, model answer and rubric."""

from dataclasses import asdict
from typing import Any

from nbassay.course.assignment import Cell
from nbassay.course.rubric import MOST_ITEMS, Item
from nbassay.errors import Refusal
from nbassay.files import digest
from nbassay.gradebook.marks import Conflict
from nbassay.gradebook.rubrics import Items
from nbassay.reports import markup
from nbassay.reports.pages import Handout

Json = dict[str, Any]
LONGEST_ITEM = 500


def prompt_and_model(handout: Handout, part_id: str) -> Json:
    if not handout.assignment or not (part := handout.parts.get(part_id)):
        return {"prompt": "", "model": []}
    first, _, rest = part.prompt.lstrip().partition("\n")
    is_title = first.startswith("#") and first.lstrip("# ") == part.title
    cells = [handout.assignment.by_id[id] for id in part.answers]
    return {
        "prompt": markup.markdown(rest if is_title else part.prompt),
        "model": [box for cell in cells for box in _model(cell) if box[1]],
    }


def _model(cell: Cell) -> list[tuple[str, str]]:
    """CSS classes with their HTML."""
    if cell.type == "markdown":
        return [("prose", markup.markdown(cell.solution))]
    return [("prose", markup.typed_formulas(cell.solution)), ("code", markup.python(cell.solution))]


def rubric(items: Items) -> Json:
    shown = [asdict(item) | {"html": markup.line(item.text)} for item in items]
    return {"items": shown, "version": _version(items)}


def check_version(items: Items, seen: str) -> None:
    if _version(items) != seen:
        raise Conflict("The rubric has just been changed.")


def _version(items: Items) -> str:
    return digest([asdict(item) for item in items])[:16]


def check_edit(old: Items, items: list[Item], maximum: float) -> None:
    ids = [item.id for item in items]
    if len(set(ids)) != len(ids) or not {item.id for item in old} <= set(ids):
        raise Refusal("An item cannot be removed or repeated here. Give it 0 points instead.")
    if len(items) > max(MOST_ITEMS, len(old)):
        raise Refusal(f"A rubric holds at most {MOST_ITEMS} items, one for each number key.")
    for item in items:
        if not 0 < len(item.text.strip()) <= LONGEST_ITEM:
            raise Refusal(f"Each item needs a text of 1 to {LONGEST_ITEM} characters.")
        if not -maximum <= item.points <= maximum:
            raise Refusal(f"An item's points must lie between {-maximum:g} and {maximum:g}.")
