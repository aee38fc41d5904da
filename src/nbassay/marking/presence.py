"""Which answer each TA has open, so that the others' pages pass over it."""

import time

from sqlalchemy import JSON, Column, Connection, Float, Table, Text, select

from nbassay.gradebook import tables as t
from nbassay.gradebook.database import put_row

LEASE_SECONDS = 300  # a closed page cannot be relied on to say so

# In the gradebook, because TAs may each run a server of their own.
presence = Table(
    "nbassay_presence",
    t.metadata,
    Column("marker", Text, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("answers", JSON, nullable=False),
    Column("time", Float, nullable=False),
)


def announce(db: Connection, assignment: str, marker: str, answers: list[str]) -> None:
    put_row(db, presence, marker, assignment=assignment, answers=answers, time=time.time())


def open_elsewhere(db: Connection, assignment: str, marker: str) -> dict[str, str]:
    """Answer -> the other TA who has it open."""
    query = select(presence).where(
        presence.c.assignment == assignment,
        presence.c.marker != marker,
        presence.c.time > time.time() - LEASE_SECONDS,
    )
    return {answer: row.marker for row in db.execute(query) for answer in row.answers}
