"""Hashing, and writing that leaves either the old file or the new one."""

import hashlib
import json
import os
import uuid
from pathlib import Path


def digest(*items: object) -> str:
    """One hash of bytes and JSON-able values."""
    hashed = hashlib.sha256()
    for item in items:
        raw = item if isinstance(item, bytes) else json.dumps(item, sort_keys=True).encode()
        hashed.update(len(raw).to_bytes(8) + raw)
    return hashed.hexdigest()


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.draft")
    try:
        draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def visible_files(folder: Path) -> list[Path]:
    """The files beneath a folder, without links, caches, checkpoints and other hidden files."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [f for f in folders if f[0] != "." and f not in ("__pycache__", "__MACOSX")]
        found += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(path for path in found if path.is_file() and not path.is_symlink())
