"""A repair is computed from the master's own values, whatever the student did to theirs."""

from helpers import EXAMPLE

from nbassay.course.assignment import Assignment
from nbassay.execution.values import decode
from nbassay.grading.exam import Exam
from nbassay.grading.stage import Stage


def test_values_changed_in_place_stay_on_their_side(course):
    def scene(session):
        session.do("set_apart", ["extension", "force"])
        session.do("cell", "force *= 0", 0, True)
        first = session.do("repair", [], ["doubled = 2 * force\nextension[0] = 9"], ["force"])
        session.do("cell", "doubled *= 0", 1, True)
        session.do("repair", [], ["first = doubled[0]"], [])
        return first["altered"], decode(session.ask(["evaluate", "first, extension[0]"])["value"])

    stage = Stage(Exam.of(course, Assignment.load(course, EXAMPLE), sandboxed=True))
    assert stage.play(None, scene) == (["force"], (5.2, 9))
