"""tritonclient, unchanged."""

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.api.protocols.calls import BIRD_NAMES, BIRDS, ROWS, assert_as_native, by_column, native

either_form = pytest.mark.parametrize("binary", [True, False], ids=["binary", "json"])


@pytest.fixture
def client(server):
    with triton.InferenceServerClient(f"127.0.0.1:{server.port}") as client:
        yield client


def given(array, binary=True, name="input-0"):
    tensor = triton.InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype))
    return tensor.set_data_from_numpy(array, binary)


def test_health_and_metadata(client):
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("iris") and client.is_model_ready("diabetes", "2")
    assert not client.is_model_ready("rose") and not client.is_model_ready("iris", "9")
    assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
    assert client.get_model_metadata("diabetes", "1")["versions"] == ["1", "2"]
    entry = {"name": "iris", "version": "1", "state": "READY", "reason": ""}
    assert entry in client.get_model_repository_index()


@either_form
@pytest.mark.parametrize("compression", [None, "gzip", "deflate"])
def test_both_outputs_come_back_by_default(server, client, binary, compression):
    result = client.infer(
        "iris",
        [given(np.array(ROWS), binary)],
        request_id="r1",
        request_compression_algorithm=compression,
        response_compression_algorithm=compression,
    )
    assert result.as_numpy("predict").tolist() == [[b"setosa"], [b"virginica"], [b"versicolor"]]
    assert_as_native(server, "iris", ROWS, result.as_numpy("predict_proba"))
    assert (result.get_response()["id"], result.get_response()["model_version"]) == ("r1", "1")


@either_form
def test_each_output_has_its_own_form(server, client, binary):
    outputs = [
        triton.InferRequestedOutput("predict_proba", binary),
        triton.InferRequestedOutput("predict", not binary),
    ]
    result = client.infer("iris", [given(np.array(ROWS))], outputs=outputs)
    assert ["data" in each for each in result.get_response()["outputs"]] == [not binary, binary]
    assert result.as_numpy("predict").astype(str)[0, 0] == "setosa"
    assert_as_native(server, "iris", ROWS, result.as_numpy("predict_proba"))


@either_form
@pytest.mark.parametrize("kind", ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"])
def test_every_numeric_datatype(server, client, binary, kind):
    rows = [[5, 3, 1, 0], [6, 3, 5, 2]]
    result = client.infer("iris", [given(np.array(rows, kind), binary)])
    assert_as_native(server, "iris", rows, result.as_numpy("predict_proba"))


@either_form
def test_columns_with_text_flags_and_nan(server, client, binary):
    cells = by_column(BIRD_NAMES, BIRDS) | {"ringed": [False, True]}
    kinds = {"coast": object, "ringed": bool}
    inputs = [
        given(np.array(cells[name], kinds.get(name, float)), binary, name) for name in BIRD_NAMES
    ]
    # Its JSON writer puts a bare NaN.
    result = client.infer("birds", inputs[::-1])
    assert_as_native(server, "birds", BIRDS, result.as_numpy("predict_proba"))


@either_form
@pytest.mark.parametrize(("model", "kind"), [("numbered", np.int64), ("flags", np.bool_)])
def test_labels_keep_their_type(server, client, binary, model, kind):
    wanted = [triton.InferRequestedOutput("predict", binary)]
    result = client.infer(model, [given(np.array([[0.0], [11.0]]))], outputs=wanted)
    assert result.as_numpy("predict").dtype == kind
    expected = native(server, model, [[0], [11]])["predictions"]
    assert result.as_numpy("predict").ravel().tolist() == expected


def test_labels_are_utf8(server, client):
    rows = [[0.0, 0, 0.5, 1], [5, 1, 3.5, 1]]
    labels = client.infer("odd", [given(np.array(rows))]).as_numpy("predict").ravel()
    assert [each.decode() for each in labels] == ["<i>bas</i>", "élevé"]


@pytest.mark.parametrize(("version", "number"), [("1", "1"), ("2", "2"), ("latest", "2")])
def test_a_version_or_an_alias(client, version, number):
    result = client.infer("diabetes", [given(np.ones((1, 8)))], model_version=version)
    assert result.get_response()["model_version"] == number


def test_errors_reach_the_caller_in_words(client):
    with pytest.raises(InferenceServerException, match="Did you mean 'iris'"):
        client.infer("irsi", [given(np.array(ROWS))])
    with pytest.raises(InferenceServerException, match="classification extension"):
        wanted = [triton.InferRequestedOutput("predict_proba", class_count=2)]
        client.infer("iris", [given(np.array(ROWS))], outputs=wanted)
    for call in (client.load_model, client.unload_model):
        with pytest.raises(InferenceServerException, match=r"not supported.*gnb promote"):
            call("iris")
