"""Telling whether two values inside a run are the same, for all practical purposes."""

import hashlib
from typing import Any

import numpy as np

from nbassay.execution.values import encode


def likeness(whole: Any) -> str:
    """Equal for values that agree to seven digits. Empty if unknown."""
    hashed = hashlib.sha256()

    def add(value: Any) -> None:
        if isinstance(value, np.ndarray | float) and np.asarray(value).dtype.kind == "f":
            hashed.update(repr(np.shape(value)).encode() + np.asarray(value, "f4").tobytes())
        elif isinstance(value, list | tuple | dict):
            hashed.update(f"{type(value).__name__}{len(value)}".encode())
            for item in value.items() if isinstance(value, dict) else value:
                add(item)
        elif hasattr(value, "to_numpy") and hasattr(value, "axes"):
            add([getattr(value, "name", None), [list(axis) for axis in value.axes]])
            add(
                [column.to_numpy() for _, column in value.items()]
                if value.ndim > 1
                else value.values
            )
        else:
            encoded = repr(encode(value, consume=False))
            if "'opaque'" in encoded or "'function'" in encoded:
                raise ValueError("it is not plain data")
            hashed.update(f"{type(value).__name__}{encoded}".encode())

    try:
        add(whole)
    except Exception:
        return ""
    return hashed.hexdigest()
