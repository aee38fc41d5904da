"""What was repaired, in words for the student and the TA. They name no file: marking is blind."""

from dataclasses import dataclass, field

from nbassay.course.assignment import HEADING, Assignment, Cell

PLACES_NAMED = 4


@dataclass
class Notes:
    assignment: Assignment
    repairs: dict[str, list[str]] = field(default_factory=dict)  # sentence -> headings

    def add(self, sentence: str, cell: Cell | None = None) -> None:
        places = self.repairs.setdefault(sentence, [])
        heading = self._heading_over(cell) if cell else ""
        if heading and heading not in places:
            places.append(heading)

    def sentences(self) -> tuple[str, ...]:
        return tuple(f"{sentence}{_where(places)}." for sentence, places in self.repairs.items())

    def _heading_over(self, cell: Cell) -> str:
        above = self.assignment.cells[: self.assignment.cells.index(cell) + 1]
        for earlier in reversed(above):
            if earlier.type == "markdown" and (headings := HEADING.findall(earlier.source)):
                return headings[-1]
        return ""


def _where(places: list[str]) -> str:
    named = ", ".join(f"“{place}”" for place in places[:PLACES_NAMED])
    more = f" and {len(places) - PLACES_NAMED} more" if len(places) > PLACES_NAMED else ""
    return f" (under {named}{more})" if places else ""
