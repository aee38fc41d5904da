"""rubric.toml: how a person marks each written part."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbassay.course.submissions import RUBRIC_FILE
from nbassay.errors import Refusal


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


def read_toml(path: Path) -> dict[str, Any]:
    """An optional file of the instructor's."""
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise Refusal(f"{path} is not valid TOML: {error}") from error
