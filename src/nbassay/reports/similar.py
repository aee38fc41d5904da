"""Which texts resemble each other, in time proportional to their total length."""

import heapq
import re
import zlib
from collections import defaultdict
from collections.abc import Mapping

SKETCH = 12  # phrases by which a text is looked up; two similar texts share some of them
CANDIDATES = 8  # clusters tried for each of those phrases
MOST_WORDS = 5_000


def phrases(text: str, length: int) -> frozenset[int]:
    """Hashes of every run of `length` words, whatever the case and punctuation."""
    words = re.findall(r"\w+", text.casefold())[:MOST_WORDS]
    runs = (words[start : start + length] for start in range(max(len(words) - length, 0) + 1))
    return frozenset(zlib.crc32(" ".join(run).encode()) for run in runs)


def likeness(first: frozenset[int], second: frozenset[int]) -> float:
    """The share of their phrases that two texts have in common."""
    common = len(first & second)
    return common / (len(first) + len(second) - common)


def clusters(texts: Mapping[str, frozenset[int]], threshold: float) -> list[list[str]]:
    """Keys, largest cluster first. Each member is at least this like its cluster's first."""
    members: dict[str, list[str]] = {}
    leaders: dict[int, list[str]] = defaultdict(list)
    for key, text in texts.items():
        sketch = heapq.nsmallest(SKETCH, text)
        nearby = {leader for phrase in sketch for leader in leaders[phrase][-CANDIDATES:]}
        score, best = max(((likeness(text, texts[k]), k) for k in nearby), default=(0.0, key))
        if score >= threshold:
            members[best].append(key)
        else:
            members[key] = [key]
            for phrase in sketch:
                leaders[phrase].append(key)
    return sorted(members.values(), key=len, reverse=True)
