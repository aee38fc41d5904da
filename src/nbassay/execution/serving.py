"""Inside a run: carry out the grader's requests. Student code can alter all of this."""

import contextlib
import functools
import os
import random
import signal
import socket
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from nbassay.execution import wire
from nbassay.execution.apart import Apart
from nbassay.execution.likeness import likeness
from nbassay.execution.shell import Shell
from nbassay.execution.values import TooLarge, WouldConsume, decode, encode

OTHER_PLOTTERS = {"plotly", "bokeh", "altair"}


def fork() -> int:
    """As os.fork, which would reseed `random` and so undo a notebook's seed."""
    state = random.getstate()
    pid = os.fork()
    random.setstate(state)
    return pid


class Server:
    def __init__(self, shell: Shell) -> None:
        self.shell, self.names = shell, shell.user_ns
        self.figures: dict[int, list[Any]] = {}
        self.postponed: list[Callable[[], Any]] = []
        self.children: list[int] = []

    def serve(self, channel: socket.socket) -> NoReturn:
        pid = os.getpid()
        try:
            while True:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
                (request, *arguments), descriptors = wire.receive(channel)
                signal.signal(signal.SIGINT, signal.default_int_handler)
                reply = getattr(self, request)(*arguments, *descriptors)
                if os.getpid() != pid:  # the student's own fork fell out of its cell
                    break
                wire.send(channel, reply)
        finally:
            os._exit(0)

    def cell(self, source: str, position: int, unseen: bool) -> Any:
        outputs, self.figures[position] = self.shell.execute(source, unseen)
        return {"outputs": outputs}

    def cell_keeping(self, source: str, position: int, unseen: bool, kept: list[str]) -> Any:
        """For a cell that stands above cells that have already run."""
        before = {name: self.names[name] for name in kept if name in self.names}
        reply = self.cell(source, position, unseen)
        self.names.update(before)
        return reply

    def cell_postponing(self, source: str, helpers: list[str]) -> Any:
        """Runs a cell, but only notes its calls of helper modules. `draw` makes them."""
        calls: list[Any] = []
        real = {name: self.names[name] for name in helpers if name in self.names}
        self.postponed = []

        def note(name: str, function: Any, *args: Any, **kwargs: Any) -> None:
            calls.append((name, args, kwargs))
            self.postponed.append(functools.partial(function, *args, **kwargs))

        for name, module in real.items():
            if module is sys.modules.get(name):
                functions = {key: f for key, f in vars(module).items() if callable(f)}
                noting = {key: functools.partial(note, key, f) for key, f in functions.items()}
                self.names[name] = SimpleNamespace(**vars(module) | noting)
        outputs, _ = self.shell.execute(source, False)
        self.names.update(real)
        return {"outputs": outputs, "calls": _digest_of_calls(calls)}

    def draw(self) -> Any:
        self.names["_postponed"] = self.postponed
        return {"outputs": self.shell.execute("for _draw in _postponed: _draw()", False)[0]}

    def set_apart(self, used: list[str]) -> Any:
        self.apart = Apart(self.shell, used)
        return {}

    def repair(self, earlier: list[str], sources: list[str], needed: list[str]) -> Any:
        self.apart.repair(earlier, sources)
        return {"altered": self.apart.altered(needed)}

    def libraries(self) -> Any:
        """The installed modules that are loaded."""
        files = {
            name: getattr(module, "__dict__", {}).get("__file__")
            for name, module in sys.modules.items()
        }
        return {
            "names": [
                name for name, file in files.items() if file and not file.startswith(os.getcwd())
            ]
        }

    def snapshot(self, descriptor: int) -> Any:
        """A copy of this process, serving on its own channel."""
        for child in self.children[:]:
            with contextlib.suppress(ChildProcessError):
                if not os.waitpid(child, os.WNOHANG)[0]:
                    continue
            self.children.remove(child)
        channel = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)
        if not (pid := fork()):
            self.children = []
            self.serve(channel)
        channel.close()
        self.children.append(pid)
        return {"pid": pid}

    def ask(self, question: list[Any], throwaway: bool) -> Any:
        kind, subject, *details = question
        if kind not in ("evaluate", "figures") and self.names.get(subject, ...) is ...:
            return {"missing": True}
        self.shell.unseen = True
        try:
            return {"value": encode(self.answer(kind, subject, *details), throwaway)}
        except WouldConsume:
            return {"later": True}
        except TooLarge:
            return {"too_large": True}
        except BaseException as problem:
            kinds = [cls.__name__ for cls in type(problem).__mro__]
            return {"raised": kinds, "text": str(problem)[:500]}

    def answer(self, kind: str, subject: Any, *details: Any) -> Any:
        if kind == "figures":
            from nbassay.execution.figures import describe  # it imports matplotlib

            shown = [figure for position in subject for figure in self.figures.get(position, [])]
            if not shown and sys.modules.keys() & OTHER_PLOTTERS:
                raise NotImplementedError  # a person looks at it
            return [describe(figure) for figure in shown]
        if kind == "evaluate":
            return eval(subject.strip(), dict(self.names))
        value = self.names[subject]
        if kind == "call":
            args, kwargs = decode(details[0], _tensor)
            return value(*args, **kwargs)
        if kind == "shape":
            return tuple(np.shape(value))
        if kind == "slice":
            array = value.detach() if hasattr(value, "detach") else value
            index = [slice(*x) if isinstance(x, tuple) else x for x in decode(details[0])]
            return np.asarray(array)[tuple(index)]
        return value


def _tensor(array: np.ndarray) -> Any:
    import torch

    return torch.from_numpy(array)


def _digest_of_calls(calls: list[Any]) -> str:
    """Equal for calls that would draw the same. Empty if that is unknown."""
    style = dict.items(getattr(sys.modules.get("matplotlib"), "rcParams", {}))
    arguments = likeness(calls) if calls else ""
    return arguments and likeness([arguments, repr(style)])
