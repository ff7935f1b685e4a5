"""Seeded tables of any size, which nothing was tuned on."""

from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.csv

PART_ROWS = 250_000
SHAPES = {"wide": (500, 20), "widest": (1_000, 3), "long": (12, 3)}  # features, classes


def table(kind: str, rows: int, seed: int = 0) -> pa.Table:
    """Plain, tuned, mixed and gappy are 4 features by 3 classes, and wide is 500 by 20.

    Long is 12 by 3. So are joint and gappy joint, whose features are correlated within a class.
    """
    is_joint = kind.endswith("joint")
    width, classes = SHAPES.get(kind, (9 if "nine" in kind else 12 if is_joint else 4, 3))
    centres = np.random.default_rng(width).normal(0, 2 / np.sqrt(width), (width, classes))
    random = np.random.default_rng([seed, rows])
    labels = random.integers(classes, size=rows)
    values = random.normal(centres[:, labels])
    if is_joint:
        values += np.cos(np.arange(width)[:, None] * (labels + 1)) * random.normal(0, 2, rows)
    if kind in ("tuned", "long"):
        values[::2] = np.exp(values[::2] / 2)
    gaps = random.random(values.shape) < (0.1 if kind.startswith("gappy") else 0)
    columns = [
        pa.array(row, mask=mask) for row, mask in zip((values * 3 + 20).round(3), gaps, strict=True)
    ]
    if kind == "mixed":
        regions = np.array(["north", "east", "south", "west", "centre"])
        columns[2:] = [
            regions[np.digitize(values[2], [-1, 0, 1, 2])],
            np.where(values[3] > 0, "yes", "no"),
        ]
    names = [f"feature_{at}" for at in range(width)]
    return pa.table([*columns, np.char.add("class_", labels.astype(str))], [*names, "label"])


def write_table(path: Path, kind: str, rows: int) -> Path:
    options = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    with pyarrow.csv.CSVWriter(path, table(kind, 1).schema, write_options=options) as writer:
        for start in range(0, rows, PART_ROWS):
            writer.write(table(kind, min(PART_ROWS, rows - start), seed=start))
    return path


def as_json_lines(csv: Path) -> Path:
    with csv.with_suffix(".jsonl").open("wb") as file:
        for batch in pyarrow.csv.open_csv(csv):
            file.writelines(orjson.dumps(row) + b"\n" for row in batch.to_pylist())
    return Path(file.name)


def observations(kind: str, rows: int) -> list[dict]:
    drawn = table(kind, rows, seed=1).drop_columns("label").to_pylist()
    return [drawn[0] | {"feature_1": None}] if kind.startswith("gappy") and rows == 1 else drawn


def flowers(rows: int) -> list[dict]:
    """Rows for the iris model, to one decimal as the real ones are."""
    random = np.random.default_rng(rows)
    centres = np.array([[5.0, 3.4, 1.5, 0.3], [5.9, 2.8, 4.3, 1.3], [6.6, 3.0, 5.6, 2.0]])
    values = random.normal(centres[random.integers(3, size=rows)], [0.4, 0.3, 0.3, 0.1]).round(1)
    names = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
    return [dict(zip(names, row, strict=True)) for row in values.tolist()]
