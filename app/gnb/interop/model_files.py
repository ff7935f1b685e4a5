"""Reads a saved estimator: a joblib, pickle or skops file, or an MLflow model's folder.

Loading can run any code that the file holds, so the caller must have the user's word for it.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import yaml

from gnb.errors import UserError

MANIFEST = "MLmodel"
ZIP_MAGIC = b"PK\x03\x04"


class ModelFile(NamedTuple):
    path: Path
    signature: tuple[str, ...] = ()  # the input columns that MLflow recorded, if any


def locate(path: Path) -> ModelFile:
    """Return the file that holds the estimator, given that file, or MLflow's folder or manifest."""
    if path.is_dir():
        return _from_manifest(path / MANIFEST)
    if path.name == MANIFEST:
        return _from_manifest(path)
    try:
        listed = _from_manifest(path.with_name(MANIFEST))
    except UserError:
        return ModelFile(path)  # a file needs no manifest
    return listed if listed.path == path else ModelFile(path)


def _from_manifest(manifest: Path) -> ModelFile:
    if not manifest.is_file():
        raise UserError(
            f"{manifest.parent} has no {MANIFEST} file, so it is not an MLflow model. "
            "Give the folder that has one, or the model's own file."
        )
    try:
        content = yaml.safe_load(manifest.read_bytes())
        path = manifest.parent / content["flavors"]["sklearn"]["pickled_model"]
        columns = json.loads((content.get("signature") or {}).get("inputs") or "[]")
        # A tensor's name is not a column's, and the columns of a bare array are numbered.
        names = [column.get("name") for column in columns if column["type"] != "tensor"]
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as cause:
        raise UserError(
            f"{manifest} does not describe a scikit-learn model. Save the model with "
            "mlflow.sklearn.save_model, or give the model's own file."
        ) from cause
    if not path.is_file():
        raise UserError(f"{manifest} names {path}, which is missing. Copy the whole folder again.")
    return ModelFile(path, tuple(names) if all(isinstance(name, str) for name in names) else ())


def load(path: Path) -> Any:
    """Return whatever object the file holds. The format is told by content, not by name."""
    with path.open("rb") as file:
        is_zip = file.read(len(ZIP_MAGIC)) == ZIP_MAGIC
    try:
        return _load_skops(path) if is_zip else joblib.load(path)
    except ModuleNotFoundError as cause:
        raise UserError(
            f"{path} needs the module {cause.name}, which is not installed. Install it, or save "
            "the model again without it, under the installed version of scikit-learn."
        ) from cause
    except Exception as cause:
        raise UserError(
            f"{path} cannot be loaded ({cause!r}). Save it again with joblib.dump, under the "
            "installed version of scikit-learn."
        ) from cause


def _load_skops(path: Path) -> Any:
    import skops.io  # slow to load: it imports every estimator of scikit-learn

    return skops.io.load(path, trusted=skops.io.get_untrusted_types(file=path))
