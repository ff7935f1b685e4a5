"""A version made of a scikit-learn model, with no data."""

from collections.abc import Sequence
from pathlib import Path

from gnb.bayes.words import spelling
from gnb.interop.from_sklearn import load_model
from gnb.registry.publishing import Draft
from gnb.registry.records import Artifact
from gnb.training.artifact import Origin, draft, provenance
from gnb.training.data.limits import check_size


def import_file(path: Path, names: Sequence[str], description: str) -> Draft:
    """Loads the file, which can run any code: the caller must have the user's word for it."""
    model, probes, file, fixed_priors = load_model(path, names)
    check_size(model, "Fit it again with fewer.")
    priors = dict(zip(map(spelling, model.classes), model.class_prior, strict=True))
    options = {"method": "plain", "priors": priors if fixed_priors else None}
    artifact = Artifact(
        description=description,
        model=model,
        provenance=provenance(Origin.of(file), round(sum(model.class_count)), options),
        notes=["Imported from scikit-learn, so there are no metrics and no summary of the data."],
    )
    return draft(artifact, None, probes)
