"""From a labelled table to a versioned Gaussian Naive Bayes model behind a REST API.

    model = gnb.train(frame, target="species", name="penguins")
    model = gnb.load("penguins@production")
    model.predict_proba(frame)

Each name is imported on first use, so that neither `import gnb` nor a server pays for the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from gnb.errors import UserError as UserError
    from gnb.sdk.classifier import Classifier as Classifier
    from gnb.sdk.deciding import decide as decide
    from gnb.sdk.evaluating import evaluate as evaluate
    from gnb.sdk.learning import examples as examples
    from gnb.sdk.learning import import_model as import_model
    from gnb.sdk.learning import train as train
    from gnb.sdk.learning import update as update
    from gnb.sdk.model import Model as Model
    from gnb.sdk.predicting import predict as predict
    from gnb.sdk.reporting import report as report
    from gnb.sdk.versions import delete as delete
    from gnb.sdk.versions import history as history
    from gnb.sdk.versions import list as list
    from gnb.sdk.versions import load as load
    from gnb.sdk.versions import promote as promote
    from gnb.sdk.versions import rollback as rollback
    from gnb.sdk.versions import show as show
    from gnb.sdk.versions import unalias as unalias
else:
    _NAMES = {
        "errors": ["UserError"],
        "sdk.predicting": ["predict"],
        "sdk.reporting": ["report"],
        "sdk.classifier": ["Classifier"],
        "sdk.evaluating": ["evaluate"],
        "sdk.learning": ["examples", "import_model", "train", "update"],
        "sdk.deciding": ["decide"],
        "sdk.model": ["Model"],
        "sdk.versions": [
            "delete",
            "history",
            "list",
            "load",
            "promote",
            "rollback",
            "show",
            "unalias",
        ],
    }
    _MODULES = {name: module for module, names in _NAMES.items() for name in names}
    __all__ = sorted(_MODULES.keys() - {"list"})  # `import *` must not hide the built-in

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'gnb' has no attribute {name!r}")
        return getattr(import_module(f"gnb.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*_MODULES, "__version__"]
