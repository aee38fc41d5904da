"""Simulated train/test splits for the leak detective. This file is the key: never release it.

Running it writes data/detective_splits.csv and its description. For a new term, change CASES,
run it, and rewrite the model answer of the detective's written part.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd

FEATURES = ["hardness", "grain_size"]
TRAIN, TEST, REPEATS = 45, 15, 4  # specimens on each side, and rows for each specimen
LAST_TRAINING_DAY, LAST_DAY = 40, 60

# name: (fault, seed, number of specimens that the fault touches)
CASES = {"A": ("temporal", 11, 14), "B": ("preprocessing", 12, 0), "C": ("group", 13, 14)}
# For the hidden tests: each fault at its faintest and at its plainest
FRESH = [
    ("none", 21, 0),
    ("none", 22, 0),
    ("preprocessing", 23, 0),
    ("preprocessing", 24, 0),
    ("group", 25, 1),
    ("group", 26, TEST - 3),
    ("temporal", 27, 1),
    ("temporal", 28, TRAIN),
]


def make_split(fault: str, seed: int, touched: int = 0) -> dict[str, pd.DataFrame]:
    """A clean split ("none"), or one with exactly this fault."""
    rng = np.random.default_rng(seed)
    count = TRAIN + TEST
    held_out = np.arange(count) >= TRAIN
    # The test specimens are a little different, so that pooled statistics differ visibly.
    traits = rng.normal(size=(count, len(FEATURES))) + held_out[:, None]
    strength = 520 + traits @ [45, -30] + rng.normal(0, 25, count)

    slot = np.repeat(np.arange(count), REPEATS)
    testing = held_out[slot]
    retested = (fault == "group") & (slot >= count - touched)
    specimen = np.where(retested, slot - TRAIN, slot)
    # Test days are odd and late training days even: only the order of days reveals the fault.
    late_day = LAST_TRAINING_DAY + 2 * rng.integers(1, (LAST_DAY - LAST_TRAINING_DAY) // 2, count)
    day = np.where(held_out, late_day - 1, rng.integers(1, LAST_TRAINING_DAY + 1, count))
    if fault == "temporal":
        day[:touched] = late_day[:touched].clip(min=day[held_out].min() + 1)

    measured = traits[specimen] + rng.normal(0, 0.03, (len(slot), len(FEATURES)))
    scaler_rows = measured if fault == "preprocessing" else measured[~testing]
    scaled = (measured - scaler_rows.mean(axis=0)) / scaler_rows.std(axis=0)
    rows = pd.DataFrame(
        {
            "specimen": rng.choice(np.arange(100, 1000), count, replace=False)[specimen],
            "day": day[slot],
            **dict(zip(FEATURES, scaled.T, strict=True)),
            "strength_mpa": (strength[specimen] + rng.normal(0, 5, len(slot))).round(1),
        }
    )
    sides = {"train": rows[~testing], "test": rows[testing]}
    return {
        name: side.sample(frac=1, random_state=seed, ignore_index=True)
        for name, side in sides.items()
    }


def released_table() -> pd.DataFrame:
    sides = {
        (name, side): rows
        for name, recipe in CASES.items()
        for side, rows in make_split(*recipe).items()
    }
    return pd.concat(sides, names=["split", "side"]).reset_index(["split", "side"])


if __name__ == "__main__":
    path = Path(__file__).resolve().parents[2] / "data" / "detective_splits.csv"
    released_table().to_csv(path, index=False, float_format="%.12g", lineterminator="\n")
    about = {
        "source": "simulated",
        "description": "The specimens are **simulated** and describe no real material.",
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
    }
    Path(f"{path}.json").write_text(json.dumps(about, indent=1) + "\n")
