"""A notebook as it is at one part, and how a test sees it."""

import builtins
import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from nbassay.execution.tapes import Reply, Session
from nbassay.execution.values import MAX_BYTES, decode, encode
from nbassay.grading.verdicts import NoAnswer, Undecided

Question = list[Any]  # a kind, a name or expression, and details
Ask = Callable[[Question], Reply]

SECRET_KINDS = ("call", "evaluate")
# Only these names of errors reach a student: any other could spell out a hidden input.
NAMED_ERRORS = """
    ZeroDivisionError KeyError IndexError NameError AttributeError TypeError ValueError
    NotImplementedError RecursionError RuntimeError MemoryError
"""
# These may be the grading machine's doing, so a person decides.
MACHINE_ERRORS = (
    "ModuleNotFoundError",
    "PermissionError",
    "URLError",
    "ConnectionError",
    "OSError",
)
DEATHS = {
    "time": "ran out of time",
    "memory": "used too much memory",
    "disk": "wrote too much to disk",
    "processes": "started too many processes",
    "ended": "ended Python or crashed it",
}


class Later(Exception):
    """This test must wait until everything that the student will see is final."""


@dataclass
class Stop:
    session: Session
    figures: list[int]  # positions of the cells whose figures count
    secrets_allowed: bool = True
    expects_more: bool = False  # the student added code between here and the next answer
    then: "Stop | None" = None  # the notebook after that code
    caller: Session | None = None  # the throwaway process that answers calls
    label: str = "shared"
    calls: int = 0

    def ask(self, question: Question) -> Reply:
        if question[0] == "figures":
            if self.expects_more:
                return self.ask_then(question)
            question = ["figures", self.figures]
        reply = {"later": True} if question[0] in SECRET_KINDS else self.session.ask(question)
        if reply.get("later"):
            if not self.secrets_allowed:
                raise Later
            self.calls += 1
            reply = self.session.recalled(question, self.label) or self.ask_a_throwaway(question)
        return self.ask_then(question) if self.expects_more and _is_missing(reply) else reply

    def ask_a_throwaway(self, question: Question) -> Reply:
        self.caller = self.caller or self.session.snapshot()
        return self.caller.ask(question, self.label)

    def ask_then(self, question: Question) -> Reply:
        if not self.then:
            raise Later
        return self.then.ask(question)

    def afresh(self) -> "Stop":
        """As it was before any call."""
        return replace(self, caller=None, label="fresh", then=self.then and self.then.afresh())

    def undo_calls(self) -> None:
        for stop in filter(None, (self, self.then)):
            if stop.caller:
                stop.caller.close()
            stop.caller = None


def _is_missing(reply: Reply) -> bool:
    return bool(reply.get("missing")) or reply.get("value") == ["todo"]


class View:
    """The `student` or `reference` of a test. Its own names must not hide the notebook's."""

    def __init__(self, ask: Ask, is_reference: bool) -> None:
        self._ask, self._is_reference = ask, is_reference
        self._asked = False
        self._calls: list[Question] = []
        self._answers: list[tuple[Question, Any]] = []

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._answer(["get", name])

    def shape_of(self, name: str) -> tuple[int, ...]:
        return self._answer(["shape", name])

    def slice_of(self, name: str, index: Any) -> Any:
        parts = index if isinstance(index, tuple) else (index,)
        plain = [(x.start, x.stop, x.step) if isinstance(x, slice) else x for x in parts]
        return self._answer(["slice", name, encode(plain)])

    def evaluate(self, expression: str) -> Any:
        return self._answer(self._numbered(["evaluate", expression]))

    def _call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        return self._answer(self._numbered(["call", name, encode([args, kwargs])]))

    def _numbered(self, question: Question) -> Question:
        """A test that repeats a call wants it made again, and not the recorded answer."""
        repeats = self._calls.count(question)
        self._calls.append(question)
        return [*question, repeats] if repeats else question

    def _answer(self, question: Question) -> Any:
        reply, self._asked = self._ask(question), True
        if question[0] == "get" and reply.get("value") == ["function"]:
            return functools.partial(self._call, question[1])
        if "value" in reply and not _is_missing(reply):
            try:
                value = decode(reply["value"])
            except Exception:
                reply = {}
            else:
                # Decoded again, since the test may change its copy.
                self._answers.append((question, decode(reply["value"])))
                return value
        raise self._failure(question, reply)

    def _failure(self, question: Question, reply: Reply) -> Exception:
        kind, subject = question[0], question[1] if len(question) > 1 else ""
        raised = reply["raised"] if isinstance(reply.get("raised"), list) else []
        named = next((name for name in raised if name in NAMED_ERRORS.split()), None)
        what = f"`{subject}`" if kind not in ("evaluate", "figures") else "Your answer"
        when = " when a test used it" * (kind in SECRET_KINDS)
        if _is_missing(reply):
            problem = "has no value" if reply.get("missing") else "still returns `...`"
            named = "AttributeError"  # so that hasattr works
        elif reply.get("late") or "died" in reply:
            problem = DEATHS.get(str(reply.get("died", "time")), DEATHS["ended"]) + when
        elif raised:
            problem = f"raised {named or 'an error'}{when}"
        elif reply.get("too_large"):
            problem = f"is far larger than expected (over {MAX_BYTES >> 20} MB)"
        else:
            problem = "could not be read"
        base: type[Exception] = NoAnswer
        if self._is_reference:
            base, problem = (
                Undecided,
                f"{problem} in the master ({subject}: {reply.get('text', '')})",
            )
        elif blamed := [name for name in MACHINE_ERRORS if name in raised]:
            base, problem = Undecided, f"raised {blamed[0]}{when}, perhaps because of the grader"
        elif kind == "figures":
            base, problem = Undecided, "has a figure that the grader cannot read"
        also = (getattr(builtins, named),) if named and named != "MemoryError" else ()
        return type(base.__name__, (base, *also), {})(f"{what} {problem}.")  # for pytest.raises
