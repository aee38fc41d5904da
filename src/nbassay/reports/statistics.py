"""The class report's arithmetic. A part that no one has decided counts for nothing, not for 0."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from nbassay.reports.standings import PartStanding, Standing

BINS = 20
FEWEST_FOR_CORRELATION = 5  # students


@dataclass(frozen=True)
class Distribution:
    count: int
    mean: float
    median: float
    deviation: float | None
    lowest: float
    highest: float
    bins: list[int]  # of equal width; the last includes the maximum
    maximum: float


@dataclass(frozen=True)
class PartAnalysis:
    id: str
    max: float
    automatic: bool
    decided: int
    waiting: int
    share: float | None  # of the points, on average: the lower, the harder
    discrimination: float | None  # correlation with the student's share on all other parts


def distribution(scores: Sequence[float], maximum: float) -> Distribution | None:
    if not scores or not maximum:
        return None
    bins = [0] * BINS
    for score in scores:
        bins[min(max(int(round(BINS * score / maximum, 6)), 0), BINS - 1)] += 1
    centres = statistics.fmean(scores), statistics.median(scores)
    deviation = statistics.stdev(scores) if len(scores) > 1 else None
    return Distribution(len(scores), *centres, deviation, min(scores), max(scores), bins, maximum)


def share_of(parts: Sequence[PartStanding]) -> float | None:
    earned, possible = _sums(parts)
    return earned / possible if possible else None


def analyse_parts(students: Sequence[Standing]) -> list[PartAnalysis]:
    """`students` all have parts, and so the same ones in the same order."""
    sums = [_sums(standing.parts) for standing in students]
    analyses = []
    for column in zip(*(standing.parts for standing in students), strict=True):
        decided = [(p, *both) for p, both in zip(column, sums, strict=True) if _is_decided(p)]
        pairs = [
            (part.score or 0, round((earned - (part.score or 0)) / (possible - part.max), 9))
            for part, earned, possible in decided
            if possible > part.max
        ]
        first, counts = column[0], (len(decided), len(column) - len(decided))
        measures = share_of(column), _correlation(pairs)
        analyses.append(PartAnalysis(first.id, first.max, first.automatic, *counts, *measures))
    return analyses


def _is_decided(part: PartStanding) -> bool:
    return part.score is not None and not part.flag


def _sums(parts: Sequence[PartStanding]) -> tuple[float, float]:
    decided = list(filter(_is_decided, parts))
    return sum(part.score or 0 for part in decided), sum(part.max for part in decided)


def _correlation(pairs: list[tuple[float, float]]) -> float | None:
    """None when there are too few students, or they do not differ."""
    own, rest = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    if len(pairs) < FEWEST_FOR_CORRELATION or len(set(own)) < 2 or len(set(rest)) < 2:
        return None
    return statistics.correlation(own, rest)
