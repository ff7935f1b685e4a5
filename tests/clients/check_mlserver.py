"""MLServer's codecs and types, unchanged, against a server of the examples. Takes its URL."""

import sys

import httpx
import numpy as np
import pandas as pd
from mlserver import types
from mlserver.codecs import NumpyCodec, NumpyRequestCodec, PandasCodec, StringCodec

ROWS = [[5.1, None, 1.4, 0.2], [6.7, 3.0, 5.2, 2.3]]
NAMES = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
LABELS = ["setosa", "virginica"]

server = httpx.Client(base_url=sys.argv[1], trust_env=False)


def infer(request, *outputs):
    request.outputs = [types.RequestOutput(name=name) for name in outputs] or None
    reply = server.post("/v2/models/iris/infer", json=request.model_dump(mode="json"))
    return types.InferenceResponse.model_validate_json(reply.raise_for_status().text)


own = server.post("/model/iris/predict_proba", json={"observations": ROWS}).json()["probabilities"]
matrix = np.array(ROWS, dtype=float)
# The column that the model predicts may come along, which brings text into the request.
frame = pd.DataFrame(matrix, columns=NAMES)[NAMES[::-1]].assign(species=LABELS)

for request in (
    NumpyRequestCodec.encode_request(matrix),
    PandasCodec.encode_request(frame, use_bytes=False),
):
    labels, shares = infer(request).outputs
    assert StringCodec.decode_output(labels) == LABELS
    assert NumpyCodec.decode_output(labels).tolist() == [[label] for label in LABELS]
    np.testing.assert_allclose(NumpyCodec.decode_output(shares), own, 1e-9)
    alone = NumpyRequestCodec.decode_response(infer(request, "predict_proba"))
    np.testing.assert_allclose(alone, own, 1e-9)
    assert PandasCodec.decode_response(infer(request, "predict"))["predict"].tolist() == LABELS

metadata = types.MetadataModelResponse.model_validate_json(server.get("/v2/models/iris").text)
assert [output.name for output in metadata.outputs] == ["predict", "predict_proba"]
assert types.MetadataServerResponse.model_validate_json(server.get("/v2").text).name
index = server.post("/v2/repository/index", json=types.RepositoryIndexRequest().model_dump())
states = {each.state for each in types.RepositoryIndexResponse.model_validate_json(index.text)}
assert states == {types.State.READY.value}
