"""nbgrader's markers in a master's cell. A marker that is nearly right is refused."""

import difflib
import re
from dataclasses import dataclass

MARKER = re.compile(r"\s*(?:#+|=+) *(BEGIN|END) (SOLUTION|MARK SCHEME)[ #=]*")
KINDS = ("SOLUTION", "HIDDENTESTS", "MARKSCHEME")
LOOKALIKES = [a + b for kind in KINDS for edge in ("BEGIN", "START", "END", "STOP")
              for a, b in ((edge, kind), (kind, edge))]  # fmt: skip
INSIDE_A_LINE = re.compile(r"(BEGIN|END)\W*(SOLUTION|HIDDEN)|(?i:###\s*(begin|end)\W*(sol|hid))")


class BadMarker(ValueError):
    pass


@dataclass(frozen=True)
class Marked:
    lines: list[str]  # the cell without markers or mark schemes
    regions: list[range]  # the solutions, as positions in `lines`


def read_markers(source: str) -> Marked:
    lines: list[str] = []
    regions: list[range] = []
    opened, start = "", 0
    for number, line in enumerate(source.splitlines(), 1):
        if not (marker := MARKER.fullmatch(line)):
            _refuse_lookalike(line, number)
            lines += [line] * (opened != "MARK SCHEME")
        elif marker[1] == "BEGIN" and not opened:
            opened, start = marker[2], len(lines)
        elif marker[1] == "END" and opened == marker[2]:
            regions += [range(start, len(lines))] * (opened == "SOLUTION")
            opened = ""
        else:
            mend = f"Add END {opened} above it" if opened else f"Add BEGIN {marker[2]} above it"
            raise BadMarker(f"line {number}, {line.strip()!r}, is unbalanced. {mend}.")
    if opened:
        raise BadMarker(f"BEGIN {opened} is never closed. Add ### END {opened}.")
    return Marked(lines, regions)


def _refuse_lookalike(line: str, number: int) -> None:
    letters = re.sub(r"[^A-Z]", "", line.upper())
    # Prose and code may say "the solution" or `best_solution`; a marker is set off or shouted.
    set_off = line.isupper() or line.lstrip()[:1] == "#" or line.lstrip()[:2] == "=="
    least = 0.75 if line.isupper() else 0.88
    near = (
        set_off and len(letters) < 20 and difflib.get_close_matches(letters, LOOKALIKES, 1, least)
    )
    if near or INSIDE_A_LINE.search(line):
        hidden = "HID" in letters or "TEST" in letters
        raise BadMarker(
            f"line {number}, {line.strip()!r}, marks hidden tests. Move them to grader_tests/."
            if hidden
            else f"line {number}, {line.strip()!r}, looks like a mistyped marker. Write "
            "### BEGIN SOLUTION or ### END SOLUTION on a line of its own, or reword it."
        )
