"""Follow-through's repairs: the master's answer takes the place of a failed one."""

from nbassay.course.assignment import Part, Role
from nbassay.course.code import read_names
from nbassay.execution.tapes import Session
from nbassay.grading.script import Script


class Repairs:
    def __init__(self, session: Session, script: Script) -> None:
        self.session, self.script = session, script
        self.made = 0  # the position up to which the master's cells have run
        self.altered: list[str] = []  # supplied values that later parts need, and no longer have
        self.solutions = {
            step: script.assignment.by_id[script.work.cells[step].id or ""].solution
            for step in script.steps
            if script.roles[step] in (Role.SUPPLIED, Role.ANSWER) and not script.draws_only(step)
        }
        session.do("set_apart", self.read_after(0))

    def read_after(self, position: int) -> list[str]:
        later = (source for step, source in self.solutions.items() if step > position)
        return sorted({name for source in later for name in read_names(source)})

    def make(self, part: Part, position: int) -> bool:
        start = min(map(self.script.position.__getitem__, part.answers), default=position)
        due = {step: code for step, code in self.solutions.items() if self.made < step <= position}
        earlier = [code for step, code in due.items() if step < start]
        own = [code for step, code in due.items() if step >= start]
        self.made, needed = position, self.read_after(position)
        reply = self.session.do("repair", earlier, own, needed)
        altered = reply.get("altered")
        self.altered = [name for name in needed if isinstance(altered, list) and name in altered]
        return "died" not in reply
