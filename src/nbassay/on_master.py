"""Plain `pytest grader_tests`: the master is both the student and the reference."""

import functools
from pathlib import Path

import pytest

from nbassay.course.folder import Course
from nbassay.errors import Refusal
from nbassay.grading.hidden_tests import Fixtures, HiddenTest
from nbassay.grading.reference import Reference
from nbassay.grading.stage import Stage
from nbassay.grading.stops import View
from nbassay.release.draft import draft
from nbassay.release.publish import authors_exam


class OnMaster(Fixtures):
    def views(self, item: pytest.Item) -> tuple[View, View]:
        course = Course.find(item.path.parent)
        reference = _reference(course.root, item.path.resolve().relative_to(course.root).parts[1])
        if isinstance(reference, Refusal):
            pytest.fail(str(reference), pytrace=False)
        ask = functools.partial(
            reference.ask, HiddenTest.of(item, reference.script.assignment).part
        )
        return View(ask, True), View(ask, True)


@functools.cache
def _reference(root: Path, name: str) -> Reference | Refusal:
    course = Course.find(root)
    try:
        return Reference(Stage(authors_exam(course, draft(course, name).assignment)), seen=False)
    except Refusal as refusal:
        return refusal
