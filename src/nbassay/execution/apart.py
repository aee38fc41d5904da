"""Inside a second run: the master's names, kept apart from the student's."""

import contextlib
import copy
from typing import Any

import numpy as np

from nbassay.execution.likeness import likeness
from nbassay.execution.shell import Shell


class Apart:
    def __init__(self, shell: Shell, used: list[str]) -> None:
        """Before any student code. `used` has the names that the master's cells read."""
        self.shell = shell
        self.supplied = [name for name in used if name in shell.user_ns]
        self.names = shell.user_ns | {name: _own(shell.user_ns[name]) for name in self.supplied}

    def repair(self, earlier: list[str], sources: list[str]) -> None:
        """Gives the notebook what `sources` define or change."""
        self.run(earlier)
        before, looks = dict(self.names), {n: likeness(self.names.get(n)) for n in self.supplied}
        self.run(sources)
        for name, value in self.names.items():
            is_new = name not in before or before[name] is not value
            if is_new or (name in looks and looks[name] != likeness(value)):
                self.shell.user_ns[name] = _own(value)

    def run(self, sources: list[str]) -> None:
        self.shell.unseen = True
        for source in sources:
            exec(self.shell.transform_cell(source), self.names)
            self.shell.events.trigger("post_execute")  # closes figures

    def altered(self, names: list[str]) -> list[str]:
        """Those supplied values that the student's code has changed."""
        both = self.names, self.shell.user_ns
        supplied = (name for name in names if name in self.supplied)
        return [name for name in supplied if len({likeness(each.get(name)) for each in both}) > 1]


def _own(value: Any) -> Any:
    """A copy of data that `*=` or an assignment to an item could change."""
    with contextlib.suppress(Exception):
        if isinstance(value, np.ndarray | list | dict | set) or hasattr(value, "to_numpy"):
            return value.copy()
        if hasattr(value, "detach"):
            return copy.deepcopy(value)
    return value
