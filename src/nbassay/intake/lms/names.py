"""Comparing names as people write them, and making names that are safe on any disk."""

import re
import unicodedata
from collections.abc import Container
from pathlib import PurePosixPath

WORD = re.compile(r"[^\W_]+")
SAFE_ID = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9])?")
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
NAME_BYTES = 180  # file systems allow 255, and drafts and clashes lengthen a name

# Letters that Unicode does not write as a plain letter with an accent.
_PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "'": "", "’": ""})


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_PLAIN)
    return WORD.findall("".join(c for c in letters if not unicodedata.category(c).startswith("M")))


def squashed(text: str) -> str:
    return "".join(words(text))


def spellings(name: str) -> set[str]:
    """A name run together, starting from each word, since the surname may come first."""
    parts = words(name)
    return {"".join(parts[start:] + parts[:start]) for start in range(len(parts))}


def is_safe_id(text: str) -> bool:
    return bool(SAFE_ID.fullmatch(text)) and not WINDOWS_DEVICE.match(text)


def safe_id(text: str) -> str:
    """The text itself if it can name a student's folder, else something like it."""
    if is_safe_id(text):
        return text
    slug = "-".join(filter(str.isascii, words(text)))[:48].strip("-")
    return slug if is_safe_id(slug) else "student"


def safe_file_name(name: str) -> str:
    shown = "".join(c if c.isprintable() and c not in '/\\:*?"<>|' else "_" for c in name)
    path = PurePosixPath(shown.strip(". ") or "file")
    stem, suffix = (path.stem, path.suffix) if len(path.suffix) < 12 else (path.name, "")
    stem = stem.encode()[:NAME_BYTES].decode(errors="ignore")
    return f"{'_' if WINDOWS_DEVICE.match(stem) else ''}{stem}{suffix}"


def unused(stem: str, taken: Container[str], suffix: str = "") -> str:
    """`taken` holds case-folded names, because some disks ignore case."""
    name, number = stem + suffix, 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}-{number}{suffix}"
    return name
