"""rubric.toml: how a person marks each written part."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbassay.errors import Refusal

RUBRIC_FILE = "rubric.toml"
MOST_ITEMS = 9  # one for each number key


@dataclass(frozen=True)
class Item:
    id: str
    points: float
    text: str  # the student reads it too


@dataclass(frozen=True)
class Rubric:
    items: tuple[Item, ...] = ()
    words: tuple[int, ...] = ()  # fewest and most
    show: tuple[str, ...] = ()  # the student's variables to show beside the answer


def read_rubrics(tests: Path) -> dict[str, Rubric]:
    """By part id. `tests` is the assignment's folder in grader_tests/."""
    path = tests / RUBRIC_FILE
    rubrics = {}
    for part, table in read_toml(path).items():
        try:
            items = table.pop("items", {}).items()
            rubrics[part] = Rubric(
                tuple(Item(key, float(item["points"]), item["text"]) for key, item in items),
                **{key: tuple(value) for key, value in table.items()},
            )
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise Refusal(
                f"{path}: [{part}] cannot be read ({error}). A part takes `words = [least, most]`, "
                '`show = ["name"]` and `items.ID = { points = 1, text = "..." }`.'
            ) from error
    return rubrics


def check_items(assignment: str, part: str, items: tuple[Item, ...], points: float) -> None:
    where = f"grader_tests/{assignment}/{RUBRIC_FILE}: [{part}]"
    if len(items) > MOST_ITEMS:
        raise Refusal(f"{where} has over {MOST_ITEMS} items. Merge some.")
    if items and abs((total := sum(item.points for item in items)) - points) > 1e-6:
        raise Refusal(
            f"{where} adds up to {total:g}, but its part is worth {points:g}. Mend the items, or "
            f"change the master's points and run `nbassay release {assignment}`."
        )


def read_toml(path: Path) -> dict[str, Any]:
    """An optional file of the instructor's."""
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise Refusal(f"{path} is not valid TOML: {error}") from error
