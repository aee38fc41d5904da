"""Times as Brightspace's folder names and Moodle's worksheet spell them."""

import re
from datetime import datetime

MONTHS = "january february march april may june july august september october november december"
_CLOCK = (
    r"(?P<hour>\d\d?)[:_.]?(?P<minute>\d\d)(?:[:_](?P<second>\d\d))?\s*(?:(?P<half>[ap])\.?m\.?)?"
)
_DATES = (
    r"(?P<month>[a-z]{3,})\.?\s+(?P<day>\d\d?),?\s+(?P<year>\d{4})",
    r"(?P<day>\d\d?)[\s-]+(?P<month>[a-z]{3,})[.,]*[\s-]+(?P<year>\d{4})",
    r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
)
SPELLINGS = [re.compile(rf"(?:[a-z]+,?\s+)?{date}[,\st]+{_CLOCK}") for date in _DATES]


def read_clock(text: str) -> datetime | None:
    """Without a zone. None for an unknown spelling, or an ambiguous one such as 01/02/2027."""
    text = text.strip().lower()
    if not (found := next(filter(None, (form.fullmatch(text) for form in SPELLINGS)), None)):
        return None
    named = (n for n, name in enumerate(MONTHS.split(), 1) if name.startswith(found["month"]))
    month = int(found["month"]) if found["month"].isdigit() else next(named, 0)
    hour = int(found["hour"])
    if found["half"] and hour <= 12:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    minute, second = int(found["minute"]), int(found["second"] or 0)
    try:
        return datetime(int(found["year"]), month, int(found["day"]), hour, minute, second)
    except ValueError:
        return None
