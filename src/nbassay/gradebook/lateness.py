"""Submission times, deadlines and penalties, in the columns from which nbgrader reads them."""

import math
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, Table, func, select

from nbassay.course.folder import Course
from nbassay.course.policy import Timing, has_nbgraders_policy, timing_of
from nbassay.gradebook import tables as t
from nbassay.gradebook.outline import read_outline
from nbassay.gradebook.rows import handed_in, submission

Changes = dict[Table, dict[str, dict[str, Any]]]  # table -> primary key -> new values


def read_timings(db: Connection, course: Course, assignment: str) -> dict[str, Timing]:
    """For everyone who submitted."""
    timings = {id: timing_of(course, assignment, id) for id in course.students(assignment)}
    stored = db.execute(select(t.assignment).where(t.assignment.c.name == assignment)).first()
    if not (has_nbgraders_policy(course) and stored and stored.duedate):
        return timings
    notebooks = _notebook_scores(db, stored.id)
    for row in db.execute(select(submission).where(submission.c.assignment_id == stored.id)):
        timing = timings.get(row.student_id)
        deadline = stored.duedate.replace(tzinfo=UTC) + (row.extension or timedelta())
        if timing and timing.submitted and timing.submitted > deadline:
            late = timing.submitted - deadline
            costs = {
                n.id: _nbgrader_penalty(course, row.student_id, n.score, late)
                for n in notebooks[row.id]
            }
            days = math.ceil(late / timedelta(days=1))
            timings[row.student_id] = Timing(timing.submitted, deadline, days, costs=costs)
        elif timing:
            timings[row.student_id] = replace(timing, deadline=deadline)
    return timings


def _nbgrader_penalty(course: Course, student: str, score: float, late: timedelta) -> float:
    """For one notebook, from the course's own late-submission plugin."""
    config = course.settings.config
    if not any(config.get(name) for name in ("AssignLatePenalties", "LateSubmissionPlugin")):
        return 0.0  # nbgrader's default, known without the seconds that importing it takes
    from nbgrader.preprocessors import AssignLatePenalties

    penalties = AssignLatePenalties(config=config)
    penalties.init_plugin()
    penalty = penalties.plugin_inst.late_submission_penalty(student, score, late.total_seconds())
    return max(0.0, min(penalty or 0.0, score))


def outdated_rows(
    db: Connection, course: Course, assignment: str, timings: dict[str, Timing]
) -> Changes:
    stored = db.execute(select(t.assignment).where(t.assignment.c.name == assignment)).first()
    if stored is None:
        return {}
    changes: Changes = defaultdict(dict)
    plain = has_nbgraders_policy(course)
    due = stored.duedate if plain else _naive(course.settings.deadline(assignment))
    if stored.duedate != due:
        changes[t.assignment][stored.id] = {"duedate": due}
    maximum = sum(part.max for part in read_outline(db, assignment))
    notebooks = _notebook_scores(db, stored.id)
    for row in db.execute(select(submission).where(submission.c.assignment_id == stored.id)):
        timing = timings.get(row.student_id, Timing())
        own = _naive(timing.deadline)
        extension = own - due if own and due and own != due else None
        extension = row.extension if plain else extension
        times = {"timestamp": _naive(timing.submitted), "extension": extension}
        if (row.timestamp, row.extension) != tuple(times.values()):
            changes[submission][row.id] = times
        # nbgrader keeps a penalty for each notebook, none above that notebook's score.
        left = timing.penalty(sum(notebook.score for notebook in notebooks[row.id]), maximum)
        for notebook in notebooks[row.id]:
            penalty = round(max(0.0, min(timing.costs.get(notebook.id, left), notebook.score)), 6)
            left -= penalty
            if (notebook.late_submission_penalty or 0.0) != penalty:
                changes[handed_in][notebook.id] = {"late_submission_penalty": penalty or None}
    return changes


def _notebook_scores(db: Connection, assignment_id: str) -> dict[str, list[Row]]:
    grade = t.grade.c
    score = func.coalesce(grade.manual_score, grade.auto_score) + func.coalesce(
        grade.extra_credit, 0
    )
    query = (
        select(handed_in, func.coalesce(func.sum(score), 0.0).label("score"))
        .select_from(submission.join(handed_in).join(t.grade))
        .where(submission.c.assignment_id == assignment_id)
        .group_by(handed_in.c.id)
        .order_by(handed_in.c.notebook_id)
    )
    notebooks = defaultdict(list)
    for row in db.execute(query):
        notebooks[row.assignment_id].append(row)
    return notebooks


def _naive(moment: datetime | None) -> datetime | None:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment else None
