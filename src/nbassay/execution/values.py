"""Values as plain, size-capped JSON, so that no student object takes part in a comparison."""

import base64
import itertools
import numbers
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView
from dataclasses import dataclass
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

import numpy as np

MAX_BYTES = 16 << 20
MAX_DEPTH = 20
MAX_YIELDED = 10_000
NUMERIC_KINDS = "biufc"


class TooLarge(Exception):
    pass


class WouldConsume(Exception):
    """Reading an iterator empties it, which only a throwaway process may do."""


@dataclass(frozen=True)
class Tensor:
    """An array that reaches the notebook as a PyTorch tensor."""

    array: Any


class Opaque:
    """Stands for an object that is not plain data. It equals nothing."""

    def __eq__(self, other: object) -> bool:
        return False

    def __repr__(self) -> str:
        return "<an object that is not plain data>"


class Estimator(SimpleNamespace):
    """A scikit-learn estimator: `kind`, `params` and its fitted attributes."""


def encode(value: Any, consume: bool = True) -> Any:
    return _Encoder(consume).encode(value, 0)


def _is(value: Any, module: str, *classes: str) -> bool:
    """isinstance, without importing a library that the notebook does not use."""
    library = sys.modules.get(module)
    return isinstance(value, tuple(getattr(library, name) for name in classes if library))


class _Encoder:
    def __init__(self, consume: bool) -> None:
        self.consume, self.room = consume, MAX_BYTES

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLarge

    def encode(self, value: Any, depth: int) -> Any:
        self.spend(16)
        if depth > MAX_DEPTH:
            raise TooLarge
        if value is None or type(value) is float:
            return value
        if isinstance(value, str):
            self.spend(len(value))
            return str(value)
        if isinstance(value, bool | np.bool_):
            return bool(value)
        if isinstance(value, (int, numbers.Integral)):
            return int(value) if int(value).bit_length() < 1000 else ["opaque"]
        if isinstance(value, numbers.Real | Decimal):
            return float(value)
        return self.compound(value, lambda items: [self.encode(x, depth + 1) for x in items])

    def compound(self, value: Any, each: Callable[[Iterable[Any]], list[Any]]) -> Any:
        if value is Ellipsis:
            return ["todo"]
        if isinstance(value, Tensor):
            return ["tensor", *each([np.asarray(value.array)])]
        if _is(value, "torch", "Tensor"):
            value = value.detach().numpy()
        if _is(value, "pandas", "Index") or _is(value, "pandas.api.extensions", "ExtensionArray"):
            value = value.to_numpy()
        if isinstance(value, np.ndarray | complex):
            value = np.asarray(value)
            if value.dtype.kind not in NUMERIC_KINDS:
                self.spend(value.size)
                return ["objects", value.shape, each(value.ravel().tolist())]
            self.spend(value.nbytes)
            return [
                "array",
                value.shape,
                value.dtype.str,
                base64.b64encode(value.tobytes()).decode(),
            ]
        if _is(value, "pandas", "Series"):
            return ["series", *each([value.to_numpy(), value.index.tolist(), value.name])]
        if _is(value, "pandas", "DataFrame"):
            columns = [column.to_numpy() for _, column in value.items()]
            return ["frame", *each([columns, value.index.tolist(), value.columns.tolist()])]
        if _is(value, "sklearn.base", "BaseEstimator"):
            fitted = {key: x for key, x in vars(value).items() if key[-1] == "_" != key[0]}
            kind, params = type(value).__name__, value.get_params(deep=False)
            return ["estimator", *each([{**fitted, "kind": kind, "params": params}])]
        if isinstance(value, Mapping):
            return ["dict", each(value.keys()), each(value.values())]
        if isinstance(value, Iterator):
            if not self.consume:
                raise WouldConsume
            return ["list", each(itertools.islice(value, MAX_YIELDED))]
        for tag, kinds in (("tuple", tuple), ("list", list | range | MappingView), ("set", set)):
            if isinstance(value, kinds):
                return [tag, each(value)]
        return ["function" if callable(value) else "opaque"]


def decode(data: Any, tensor: Callable[[np.ndarray], Any] = np.asarray) -> Any:
    """Raises whatever it meets on data that `encode` did not write."""

    def each(items: list[Any]) -> list[Any]:
        return [decode(item, tensor) for item in items]

    match data:
        case None | bool() | int() | float() | str():
            return data
        case ["list", items]:
            return each(items)
        case ["tuple", items]:
            return tuple(each(items))
        case ["set", items]:
            return {_hashable(item) for item in each(items)}
        case ["dict", keys, items]:
            return dict(zip(map(_hashable, each(keys)), each(items), strict=True))
        case ["array", shape, str(kind), text] if np.dtype(kind).kind in NUMERIC_KINDS:
            array = np.frombuffer(base64.b64decode(text), kind).reshape(shape).copy()
            return array if array.ndim else array.item()
        case ["objects", shape, items]:
            return np.fromiter(each(items), object, len(items)).reshape(shape)
        case ["tensor", array]:
            return tensor(np.asarray(decode(array)))
        case ["series" | "frame" as kind, *fields]:
            return _table(kind, *each(fields))
        case ["estimator", fields]:
            return Estimator(**{k: v for k, v in decode(fields).items() if k[0] != "_"})
        case ["todo"]:
            return ...
        case ["function"] | ["opaque"]:
            return Opaque()
    raise ValueError("not an encoded value")


def _hashable(key: Any) -> Any:
    return repr(key) if isinstance(key, Opaque) else key


def _table(kind: str, data: Any, index: list[Any], names: Any) -> Any:
    import pandas as pd

    if kind == "series":
        return pd.Series(data, index, name=_hashable(names))
    return pd.DataFrame(dict(enumerate(data)), index).set_axis(names, axis=1)
