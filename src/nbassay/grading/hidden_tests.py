"""Hidden tests: collected once by pytest, then run for one notebook after another."""

import contextlib
import math
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from nbassay.course.assignment import Assignment
from nbassay.course.settings import did_you_mean
from nbassay.errors import Refusal
from nbassay.execution.tapes import Reply
from nbassay.grading.comparing import form
from nbassay.grading.stops import Ask, Question, View
from nbassay.grading.verdicts import NoAnswer, Undecided, Verdict, Wrong

PLUGIN_NAME = "nbassay"
UNUSED_PLUGINS = "cacheprovider terminal logging warnings faulthandler unraisableexception "
UNUSED_PLUGINS += "threadexception junitxml stepwise doctest"


@dataclass(frozen=True)
class HiddenTest:
    item: pytest.Item
    part: str
    weight: float = 1
    hint: str = ""
    computed: tuple[str, ...] = ()

    @classmethod
    def of(cls, item: pytest.Item, assignment: Assignment) -> "HiddenTest":
        parts = [part.id for part in assignment.parts if part.automatic]
        mark = item.get_closest_marker("part")
        try:
            test = cls(item, *mark.args, **mark.kwargs)  # type: ignore[union-attr]
            if not 0 < test.weight < math.inf or isinstance(test.computed, str):
                raise TypeError
        except (AttributeError, TypeError):
            raise Refusal(
                f'{item.nodeid} needs a mark like @pytest.mark.part("ID"), which may also take '
                'a positive `weight`, a `hint` and `computed=["name"]`.'
            ) from None
        if test.part not in parts:
            raise Refusal(
                f"{item.nodeid} names {test.part!r}, which is no automatic part of "
                f"{assignment.name}.{did_you_mean(str(test.part), parts)} "
                f"The parts are: {', '.join(parts)}."
            )
        return test


class Fixtures:
    """The pytest plugin that gives tests their notebooks."""

    def views(self, item: pytest.Item) -> tuple[View, View]:
        raise NotImplementedError

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "part(id, weight, hint, computed): the part it marks")

    def pytest_collect_file(self, file_path: Path) -> None:
        if file_path.suffix == ".py" and str(file_path.parent) not in sys.path:
            sys.path.append(str(file_path.parent))  # tests may import their neighbours

    @pytest.fixture
    def student(self, request: pytest.FixtureRequest) -> View:
        return self.views(request.node)[0]

    @pytest.fixture
    def reference(self, request: pytest.FixtureRequest) -> View:
        return self.views(request.node)[1]

    @pytest.fixture
    def figures(self, student: View) -> Any:
        return student._answer(["figures"])


class HiddenTests(Fixtures):
    """pytest's session waits in a thread for good, while `run` takes its items one at a time."""

    def __init__(self, folder: Path, assignment: Assignment) -> None:
        self.__name__ = PLUGIN_NAME
        self.items: list[pytest.Item] = []
        self.broken: list[str] = []
        self.interruption: Exception | None = None
        self.collected = threading.Event()
        threading.Thread(target=self.hold_session, args=[folder], daemon=True).start()
        self.collected.wait()
        if self.broken:
            raise Refusal(f"The tests in {folder} cannot be loaded:\n" + "\n".join(self.broken))
        tests = [HiddenTest.of(item, assignment) for item in self.items]
        parts = [part.id for part in assignment.parts if part.automatic]
        self.by_part = {part: [test for test in tests if test.part == part] for part in parts}
        if untested := [part for part, found in self.by_part.items() if not found]:
            raise Refusal(
                f"No test in {folder} marks {', '.join(untested)}. "
                f'Add one with @pytest.mark.part("{untested[0]}").'
            )

    def hold_session(self, folder: Path) -> None:
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        for setting in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
            os.environ.pop(setting, None)
        sys.dont_write_bytecode = True  # an edit within one second would find the old bytecode
        options = [f"-pno:{plugin}" for plugin in UNUSED_PLUGINS.split()]
        options += ["-s", "--assert=plain", "--import-mode=importlib", "-c", os.devnull]
        options += [f"--rootdir={folder.parent}", f"--confcutdir={folder.parent}"]
        try:
            self.broken.append(
                f"pytest ended with {pytest.main([*options, str(folder)], [self])!r}"
            )
        finally:
            self.broken.append("")
            self.collected.set()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.broken.append(str(report.longrepr))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        self.items = session.items
        self.collected.set()
        threading.Event().wait()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        """Without pytest's own report, whose traceback takes longer than the test."""
        self.ran |= call.when == "call"
        if call.excinfo:
            self.errors.append(call.excinfo.value)
        outcome: Any = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)

    def views(self, item: pytest.Item) -> tuple[View, View]:
        return self.current

    def guarded(self, ask: Ask) -> Ask:
        """Whatever keeps the grader from asking is no verdict, even if the test catches it."""

        def asking(question: Question) -> Reply:
            if not self.interruption:
                try:
                    return ask(question)
                except Exception as interruption:
                    self.interruption = interruption
            pytest.skip("interrupted")

        return asking

    def run(self, test: HiddenTest, student: Ask, reference: Ask) -> Verdict:
        self.current = View(self.guarded(student), False), View(self.guarded(reference), True)
        self.errors: list[BaseException] = []
        self.interruption = None
        self.ran = False
        with _silence():
            test.item.ihook.pytest_runtest_protocol(item=test.item, nextitem=None)
        if self.interruption:
            raise self.interruption
        if self.errors or not self.ran:
            return _judge(test, (self.errors or [Undecided("It did not run.")])[0], *self.current)
        return Verdict(test.item.nodeid, test.weight, "passed")


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(None):
        yield


def _judge(test: HiddenTest, error: BaseException, student: View, reference: View) -> Verdict:
    def verdict(state: Any, message: str, evidence: Any = None) -> Verdict:
        detail = f"{type(error).__name__}: {error}"
        return Verdict(test.item.nodeid, test.weight, state, message.strip(), evidence, detail)

    answers = [value for _, value in student._answers] or None
    if isinstance(error, Undecided):
        return verdict("undecided", str(error))
    if isinstance(error, NoAnswer):
        return verdict("failed", str(error))
    if isinstance(error, Wrong):
        evidence = answers if error.evidence is None else error.evidence
        return verdict("failed", f"{error} {test.hint}", evidence)
    if isinstance(error, AssertionError | pytest.fail.Exception) and student._asked:
        return verdict("failed", test.hint or "A hidden test got another result.", answers)
    if isinstance(error, Exception) and (odd := _odd_answer(student, reference)):
        return verdict("failed", f"{odd} has the wrong type or shape.", answers)
    return verdict("undecided", f"The test {test.item.name} could not decide: {error!r:.300}")


def _odd_answer(student: View, reference: View) -> str | None:
    """An answer whose form explains why a test broke. Otherwise the fault may be the test's."""
    for question, value in student._answers:
        with contextlib.suppress(Undecided):
            if question[0] != "figures" and form(value) != form(reference._answer(question)):
                names = {"call": f"The result of `{question[1]}`", "evaluate": "Your answer"}
                return names.get(question[0], f"`{question[1]}`")
    return None
