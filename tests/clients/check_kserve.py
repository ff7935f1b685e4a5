"""KServe's REST client, unchanged, against a server of the examples. Takes the server's URL."""

import asyncio
import sys

import httpx
import numpy as np
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig
from kserve.protocol.infer_type import RequestedOutput

URL = sys.argv[1]
ROWS = np.array([[5.1, 3.5, 1.4, 0.2], [6.7, 3.0, 5.2, 2.3]])
NAMES = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
LABELS = ["setosa", "virginica"]


def request(binary, outputs=None):
    tensor = InferInput("input-0", list(ROWS.shape), "FP64")
    tensor.set_data_from_numpy(ROWS, binary_data=binary)
    parameters = {"binary_data_output": binary}
    return InferRequest("iris", [tensor], "r1", parameters=parameters, request_outputs=outputs)


async def check_v2(client):
    assert await client.is_server_live(URL) and await client.is_server_ready(URL)
    assert await client.is_model_ready(URL, "iris") and not await client.is_model_ready(URL, "rose")
    own = httpx.post(f"{URL}/model/iris/predict_proba", json={"observations": ROWS.tolist()})
    for binary in (False, True):
        reply = await client.infer(URL, request(binary), "iris")
        labels, shares = (output.as_numpy() for output in reply.outputs)
        assert (reply.id, labels.astype(str).ravel().tolist()) == ("r1", LABELS)
        np.testing.assert_allclose(shares, own.json()["probabilities"], 1e-9)
    reply = await client.infer(URL, request(False, [RequestedOutput("output-0")]), "iris")
    assert reply.get_output_by_name("output-0").as_numpy().tolist() == LABELS


async def check_v1(client):
    assert await client.is_model_ready(URL, "iris")
    objects = [{name: [cell] for name, cell in zip(NAMES, r, strict=True)} for r in ROWS.tolist()]
    for instances in (ROWS.tolist(), objects):
        assert await client.infer(URL, {"instances": instances}, "iris") == {"predictions": LABELS}
    (refusal,) = await asyncio.gather(
        client.infer(URL, {"instances": [[1]]}, "iris"), return_exceptions=True
    )
    assert isinstance(refusal, httpx.HTTPStatusError) and "Row 0 has 1 values" in str(refusal)


async def main():
    for protocol, check in (("v1", check_v1), ("v2", check_v2)):
        async with InferenceRESTClient(RESTConfig(protocol=protocol)) as client:
            await check(client)


asyncio.run(main())
