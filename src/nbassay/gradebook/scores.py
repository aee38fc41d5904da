"""Storing automatic scores, and what a regrade means for people's marks."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, select

from nbassay.course.results import PartResult, Result
from nbassay.files import digest
from nbassay.gradebook import tables as t
from nbassay.gradebook.database import insert_rows, put_row, storable, update_rows
from nbassay.gradebook.outline import read_outline
from nbassay.gradebook.slots import (
    ANSWER_CHANGED,
    POINTS_CHANGED,
    SCORE_CHANGED,
    Slot,
    comment_ids,
    read_slots,
)

PartKey = tuple[str, str]  # notebook, part


@dataclass(frozen=True)
class Move:
    """An automatic score that a regrade changed, or a person's mark that it flagged."""

    notebook: str
    part: str
    old: float | None  # None: the part had no score, or did not exist
    new: float | None
    why: str
    flag: str = ""


def parts_of(result: Result, assignment: str) -> dict[PartKey, PartResult]:
    return {(part.notebook or assignment, part.id): part for part in result.parts}


def store(
    db: Connection, assignment: str, student: str, submission_id: str, result: Result, work: str
) -> list[Move]:
    """Replaces every automatic score of a submission. `work` is the digest of its files."""
    parts = parts_of(result, assignment)
    slots = {(slot.notebook, slot.part): slot for slot in read_slots(db, assignment, student)}
    if unknown := parts.keys() - slots.keys():
        raise ValueError(f"The gradebook has no parts {sorted(unknown)} in {assignment}.")
    # Nothing counts from a submission that could not be graded.
    counted = parts if result.status == "graded" else {}
    scores = {key: counted[key].score if key in counted else None for key in slots}
    flags = _store_grades(db, slots, scores, counted, work)
    _store_messages(db, assignment, student, parts)

    before = db.execute(select(t.result).where(t.result.c.submission_id == submission_id)).first()
    put_row(
        db,
        t.result,
        submission_id,
        fingerprint=result.fingerprint,
        work=work,
        file_digest=digest(result.to_json().encode()),
        scores=[[*key, score] for key, score in scores.items()],
    )
    if before:
        old = {(notebook, part): score for notebook, part, score in before.scores}
    else:  # nbgrader itself may have graded it
        old = {key: scores[key] if slot.auto is None else slot.auto for key, slot in slots.items()}
    moves = []
    for notebook, part in sorted(old | scores):
        key = notebook, part
        if old.get(key) != scores.get(key) or key in flags:
            why = _why(key in old, key in scores, before, result, work)
            moves.append(
                Move(notebook, part, old.get(key), scores.get(key), why, flags.get(key, ""))
            )
    return moves


def _why(was_part: bool, is_part: bool, before: Row | None, result: Result, work: str) -> str:
    if before is None:
        return "replaces an earlier score"
    if was_part != is_part:
        return "part added" if is_part else "part removed"
    if before.work != work:
        return "new submission"
    if result.fingerprint and before.fingerprint not in ("", result.fingerprint):
        return "tests or assignment changed"
    return "graded again"


def _store_grades(
    db: Connection,
    slots: dict[PartKey, Slot],
    scores: dict[PartKey, float | None],
    parts: dict[PartKey, PartResult],
    work: str,
) -> dict[PartKey, str]:
    """Returns the flags that it raised."""
    ids = [slot.grade_id for slot in slots.values()]
    known = {r.grade_id: r for r in db.execute(select(t.basis).where(t.basis.c.grade_id.in_(ids)))}
    grades, raised = {}, {}
    bases: dict[str, dict[str, Any]] = {}
    for key, slot in slots.items():
        old, score = known.get(slot.grade_id), scores[key]
        answer = parts[key].answer_digest if key in parts else ""
        if not answer and old and old.work == work:
            answer = old.answer  # the same files still hold the same answer
        doubt = _doubt(slot, old, score, answer, work) if slot.manual is not None and old else ""
        flag = doubt if doubt == ANSWER_CHANGED else slot.flag or doubt
        if flag != slot.flag:
            raised[key] = flag
        needs_person = score is None if slot.manual is None else bool(flag)
        grades[slot.grade_id] = {"auto_score": score, "needs_manual_grade": needs_person}
        bases[slot.grade_id] = {"answer": answer, "work": work, "points": slot.max, "flag": flag}
    update_rows(db, t.grade, grades)
    update_rows(db, t.basis, {id: row for id, row in bases.items() if id in known})
    insert_rows(db, t.basis, [{"grade_id": id, **bases[id]} for id in bases.keys() - known.keys()])
    return raised


def _doubt(slot: Slot, old: Row, score: float | None, answer: str, work: str) -> str:
    """Why a person's mark may no longer be right."""
    # Where an answer could not be found, only the files can tell whether it changed.
    if answer != old.answer if answer and old.answer else old.work not in (None, work):
        return ANSWER_CHANGED
    if old.points != slot.max and slot.manual != 0:
        return POINTS_CHANGED
    if score not in (None, slot.auto, slot.manual):
        return SCORE_CHANGED
    return ""


def _store_messages(
    db: Connection, assignment: str, student: str, parts: dict[PartKey, PartResult]
) -> None:
    """Formgrader shows these in its comment boxes until a person types there."""
    messages = {}
    for outline in read_outline(db, assignment):
        if part := parts.get((outline.notebook, outline.id)):
            cell = [outline.id, *outline.answers][-1]
            messages[student, outline.notebook, cell] = storable(part.message)
    ids = comment_ids(db, assignment, student).items()
    update_rows(db, t.comment, {id: {"auto_comment": messages.get(key)} for key, id in ids})
