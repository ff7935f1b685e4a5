"""The output tensors of the Open Inference Protocol, named and shaped as MLServer's are."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gnb.api.endpoint import Reply, to_json
from gnb.api.protocols.v2 import binary
from gnb.api.service import Served
from gnb.bayes.scoring import Prediction

PREDICT, PREDICT_PROBA = "predict", "predict_proba"
KSERVE_PREDICT = "output-0"  # KServe's scikit-learn server names its labels so, with shape [rows]

Wanted = Sequence[tuple[str, bool]]  # each output's name, and whether it goes as binary

_AS_NUMPY = {"content_type": "np"}


class Labels(NamedTuple):
    """A version's classes, ready to be picked by position."""

    datatype: str
    for_json: NDArray[Any]
    for_binary: NDArray[Any]


_labels: WeakKeyDictionary[Served, Labels] = WeakKeyDictionary()


def labels_of(served: Served) -> Labels:
    return _labels.get(served) or _labels.setdefault(served, _as_labels(served.classes))


def write_outputs(served: Served, request_id: str, wanted: Wanted, prediction: Prediction) -> Reply:
    outputs, attached = [], []
    for name, as_binary in wanted:
        output, data = _output(served, name, as_binary, prediction)
        if as_binary:
            attached.append(data)
            output["parameters"] = _AS_NUMPY | {"binary_data_size": len(data)}
        else:
            output["data"] = data
        outputs.append(output)
    head = to_json(
        {
            "model_name": served.version.name,
            "model_version": str(served.version.number),
            "id": request_id,
            "parameters": {},
            "outputs": outputs,
        }
    )
    if not attached:
        return Reply(head)
    length = [(binary.JSON_LENGTH, b"%d" % len(head))]
    return Reply(b"".join([head, *attached]), 200, b"application/octet-stream", length)


def _output(
    served: Served, name: str, as_binary: bool, prediction: Prediction
) -> tuple[dict[str, Any], Any]:
    rows = len(prediction.best)
    data: Any
    if name == PREDICT_PROBA:
        shares = prediction.probabilities.T.ravel()
        datatype, shape = "FP64", [rows, len(served.classes)]
        data = shares.astype("<f8", copy=False).tobytes() if as_binary else shares
    else:
        labels = labels_of(served)
        datatype, shape = labels.datatype, [rows, 1] if name == PREDICT else [rows]
        if not as_binary:
            data = labels.for_json[prediction.best].tolist()
        elif datatype == "BYTES":
            data = b"".join(labels.for_binary[prediction.best].tolist())
        else:
            data = labels.for_binary[prediction.best].tobytes()
    return {"name": name, "shape": shape, "datatype": datatype, "parameters": _AS_NUMPY}, data


def _as_labels(classes: Sequence[object]) -> Labels:
    own = np.array(classes)
    if datatype := {"b": "BOOL", "i": "INT64"}.get(own.dtype.kind):
        return Labels(datatype, own, own.astype(binary.NUMBER_TYPES[datatype]))
    texts = list(map(str, classes))
    packed = list(map(binary.packed_text, texts))
    return Labels("BYTES", np.array(texts, dtype=object), np.array(packed, dtype=object))
