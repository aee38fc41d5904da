"""Visible checks. They look at type and shape, never at whether an answer is right."""

from __future__ import annotations

import math
import numbers
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .formula import Unreadable, read

_passed: dict[str, bool] = {}  # by name, as of its latest check


def number(name: str, unit: str = "") -> None:
    if (value := _answer(name)) is not None:
        array = _numbers(value)
        if array is None or array.size != 1:
            _report(name, False, f"should be one number, but is {_described(value)}")
        elif not math.isfinite(found := array.item()):
            _report(name, False, f"is {found}, not a finite number")
        else:
            _report(name, True, f"= {found:{'d' if isinstance(found, int) else '#.4g'}} {unit}")


def array(name: str, shape: tuple[int | None, ...] | None = None) -> None:
    if (value := _answer(name)) is not None:
        found = _numbers(value)
        if found is None or found.ndim == 0:
            _report(name, False, f"should be an array of numbers, but is {_described(value)}")
        elif shape is not None and not _fits(found.shape, shape):
            wanted = str(tuple(shape)).replace("None", "any")
            _report(name, False, f"should have shape {wanted}, but has {found.shape}")
        elif found.size <= 16 and found.ndim == 1:
            items = (f"{x:.4g}" if isinstance(x, float) else str(x) for x in found.tolist())
            _report(name, True, f"= [{', '.join(items)}]")
        else:
            _report(name, True, f"has shape {found.shape}")


def choice(name: str, options: list[Any]) -> None:
    if (value := _answer(name)) is not None:
        if plain_choice(value) in map(plain_choice, options):
            _report(name, True, f"= {value!r}")
        else:
            _report(name, False, f"should be one of {', '.join(map(repr, options))}")


def instance(name: str, kind: type) -> None:
    if (value := _answer(name)) is not None:
        fits = isinstance(value, kind)
        wrong = f"should be of type {kind.__name__}, but is {_described(value)}"
        _report(name, fits, f"is of type {kind.__name__}" if fits else wrong)


def function(
    name: str,
    example: tuple[Any, ...] = (),
    keys: list[str] | None = None,
    length: int | None = None,
    returns: Any = None,
) -> None:
    if (value := _answer(name)) is None:
        return
    if not callable(value):
        return _report(name, False, f"should be a function, but is {_described(value)}")
    try:
        problem = _result_problem(value(*example), keys, length, returns)
    except Exception as error:
        problem = f"fails on an example with {type(error).__name__}: {error}"
    _report(name, not problem, problem or "runs on an example")


def formula(name: str, slot: dict[str, Any]) -> None:
    if (value := _answer(name)) is not None:
        try:
            latex = read(value, slot).latex
        except Unreadable as reason:
            return _report(name, False, f"cannot be read. {reason}")
        from IPython.display import Math, display

        _report(name, True, "was read as follows; check that this is what you meant:")
        display(Math(latex))


def ready(*names: str) -> bool:
    """Whether supplied code that needs these answers can run yet."""
    waiting = [name for name in names if _is_blank(_notebook().get(name))]
    if waiting:
        print(f"Waiting for {', '.join(waiting)}. Run this cell again when you have answered.")
    return not waiting


def summary(checked: list[tuple[str, list[str]]], unchecked: list[str]) -> None:
    notebook = _notebook()
    left = [
        (title, [n for n in names if _is_blank(notebook.get(n)) or not _passed.get(n)])
        for title, names in checked
    ]
    if any(names for _, names in left):
        print("Still unanswered, or without a passing check:")
        print("\n".join(f"  {title}: {', '.join(names)}" for title, names in left if names))
    else:
        print("Every checked answer is there and has the right form. That does not make it right.")
    if unchecked:
        print("\nNo check can see your text or figures. Look over them in:")
        print("\n".join(f"  {title}" for title in unchecked))


def plain_choice(choice: Any) -> str:
    return "".join(str(choice).casefold().split())


def _notebook() -> dict[str, Any]:
    frame: Any = sys._getframe()
    while frame.f_globals is globals():
        frame = frame.f_back
    return frame.f_globals


def _is_blank(value: Any) -> bool:
    code = getattr(value, "__code__", None)
    only_a_stub = code and len(code.co_code) <= 8 and any(c is ... for c in code.co_consts)
    return value is None or value is ... or bool(only_a_stub)


def _answer(name: str) -> Any:
    value = _notebook().get(name)
    if _is_blank(value) or (isinstance(value, str) and not value.strip()):
        _report(name, False, "is not answered yet")
        return None
    return value


def _report(name: str, passed: bool, text: str) -> None:
    _passed[name] = passed
    print(f"{'✓' if passed else '✗'} {name} {text}".rstrip())


def _numbers(value: Any) -> np.ndarray | None:
    def plain(item: Any) -> Any:
        if isinstance(item, (list, tuple)):
            return [plain(entry) for entry in item]
        return item.detach().numpy() if hasattr(item, "detach") else item

    try:
        found = np.asarray(plain(value))
        found = np.asarray(found.tolist()) if found.dtype == object else found
    except Exception:
        return None
    return found if found.dtype.kind in "biuf" else None


def _fits(shape: tuple[int, ...], wanted: tuple[int | None, ...]) -> bool:
    return len(shape) == len(wanted) and all(w in (None, shape[i]) for i, w in enumerate(wanted))


def _described(value: Any) -> str:
    shape = getattr(value, "shape", None)
    return f"of type {type(value).__name__}" + (f" with shape {tuple(shape)}" if shape else "")


def _result_problem(result: Any, keys: Any, length: int | None, returns: Any) -> str | None:
    if result is None or result is ...:
        return "returns nothing yet"
    if isinstance(result, Iterator) and returns is None:
        result = [item for item, _ in zip(result, range(10_000))]  # noqa: B905  (Python 3.9)
    if keys and not (isinstance(result, Mapping) and set(keys) <= set(result)):
        return f"should return a dict with the keys {', '.join(keys)}"
    if length is not None and not (hasattr(result, "__len__") and len(result) == length):
        return f"should return {length} things"
    if returns is float:  # whichever way one number is stored
        found = _numbers(result)
        fits = isinstance(result, numbers.Real) or (found is not None and found.size == 1)
    else:
        fits = returns is None or isinstance(result, returns)
    wanted = getattr(returns, "__name__", returns)
    return None if fits else f"should return {wanted}, but its result is {_described(result)}"
