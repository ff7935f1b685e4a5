"""A client made by openapi-python-client, against the server that it was made of. Takes its URL.

The server has the zoo and the awkward models. The client is the package `gnb_client`.
"""

import importlib
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import gnb_client
import httpx
from gnb_client import models
from openapi_python_client.strings import snake_case

client = gnb_client.Client(sys.argv[1], httpx_args={"trust_env": False})
server = httpx.Client(base_url=sys.argv[1], trust_env=False)
PATHS = server.get("/openapi.json").json()["paths"]

SETOSA = {"sepal_length": 5.1, "sepal_width": None, "petal_length": 1.4, "petal_width": 0.2}
ROWS = [[5.1, None, 1.4, 0.2], [6.7, 3.0, 5.2, 2.3]]
LABELS = ["setosa", "virginica"]
REPLIES = {
    ("predict", "observation"): models.OnePrediction,
    ("predict", "observations"): models.ManyPredictions,
    ("predict_proba", "observation"): models.OneWithProbabilities,
    ("predict_proba", "observations"): models.ManyWithProbabilities,
    ("explain", "observation"): models.Explanation,
}


def route(method, path):
    """Return the generated function."""
    operation = PATHS[path][method]
    tag, name = snake_case(operation["tags"][0]), snake_case(operation["operationId"])
    return importlib.import_module(f"gnb_client.api.{tag}.{name}").sync


def post(path, body, **parts):
    return route("post", path)(client=client, body=body, **parts)


def typed_body(function, body):
    """Return the body as the one generated class that takes it."""
    hint = get_type_hints(function)["body"]
    classes = [each for each in get_args(hint) or [hint] if hasattr(each, "from_dict")]
    (fitting,) = [each for each in classes if body.keys() <= each.__annotations__.keys()]
    return fitting.from_dict(body)


def call(method, path, parts, body=None):
    """Return the generated client's reply, having compared it with that to a plain request."""
    function = route(method, path)
    arguments = {} if body is None else {"body": typed_body(function, body)}
    reply = function(client=client, **parts, **arguments)
    query = {name: part for name, part in parts.items() if f"{{{name}}}" not in path}
    plain = server.request(method, path.format(**parts), params=query, json=body).raise_for_status()
    if plain.headers["content-type"] != "application/json":
        assert reply.partition("\n")[0] == plain.text.partition("\n")[0], path  # metrics move on
    elif isinstance(reply, list):
        assert [each.to_dict() for each in reply] == plain.json(), path
    elif path.endswith("/drift"):  # its counts move on too
        assert reply.to_dict().keys() == plain.json().keys(), path
    else:
        assert reply.to_dict() == plain.json(), (path, reply)
    return reply


def examples(operation):
    if "requestBody" not in operation:
        return [None]
    content = operation["requestBody"]["content"]["application/json"]
    return [each["value"] for each in content.get("examples", {}).values()] or [content["example"]]


def check_every_route_with_its_examples():
    modules = list(Path(gnb_client.__file__).parent.glob("api/*/[!_]*.py"))
    assert len(modules) == sum(map(len, PATHS.values()))  # none has overwritten another
    for path, operations in PATHS.items():
        for method, operation in operations.items():
            parts = {each["name"]: each["example"] for each in operation.get("parameters", ())}
            for body in examples(operation):
                if path.endswith("/infer"):
                    body |= {"id": "r1"}  # or each reply would have a new one
                call(method, path, parts, body)


def check_predictions(reference):
    described = call("get", "/model/{reference}", {"reference": reference})
    by_name = {feature.name: feature.example for feature in described.features}
    in_order = [None, *list(by_name.values())[1:]]
    forms = {"observation": [by_name, in_order], "observations": [[by_name] * 2, [in_order] * 2]}
    for (action, key), kind in REPLIES.items():
        for form in forms[key]:
            for path, parts, body in (
                (f"/{action}", {}, {"model": reference, key: form}),
                (f"/model/{{reference}}/{action}", {"reference": reference}, {key: form}),
                (f"/model/{reference}/{action}", {}, {key: form}),
            ):
                reply = call("post", path, parts, body)
                assert type(reply) is kind and not reply.additional_properties, (path, reply)
                label = reply.prediction if key == "observation" else reply.predictions[0]
                assert type(label) is type(described.classes[0]), (path, reply)


def check_model(reference):
    check_predictions(reference)
    for page in ("params", "drift"):
        call("get", f"/model/{{reference}}/{page}", {"reference": reference})
    name, _, tag = reference.partition("@")
    described = server.get(f"/model/{reference}").json()
    record = {feature["name"]: feature["example"] for feature in described["features"]}
    parts = {"name": name, "version": tag or "production"}
    call("post", "/v1/models/{name}/versions/{version}:predict", parts, {"instances": [record]})
    body = {"dataframe_records": [record]}
    call("post", "/model/{reference}/invocations", {"reference": reference}, body)
    inputs = [
        {"name": key, "shape": [1], "datatype": "BYTES" if isinstance(value, str) else "FP64"}
        | {"data": [value]}
        for key, value in record.items()
    ]
    body = {"id": "r1", "inputs": inputs}
    call("post", "/v2/models/{name}/versions/{version}/infer", parts, body)


def check_calls_as_a_user_writes_them():
    body = models.PostModelIrisPredictProbaObservation(models.Iris1ByName(**SETOSA))
    assert post("/model/iris/predict_proba", body).probabilities["setosa"] > 0.99
    body = models.PostPredictObservations("iris", [models.Observation.from_dict(SETOSA)] * 2)
    assert post("/predict", body).predictions == ["setosa"] * 2
    assert post("/predict", models.PostPredictObservations("iris", ROWS)).predictions == LABELS
    # A name that is clear stays an attribute, and those that clash are keys.
    alike = models.Alike1ByName(bmi=1.0)
    for name in server.get("/model/alike").json()["schema"]["required"]:
        if name != "bmi":
            alike[name] = 1.0
    reply = post("/model/alike/predict", models.PostModelAlikePredictObservation(alike))
    assert isinstance(reply, models.OnePrediction), reply


def check_failures_are_typed():
    unknown = post("/predict", models.PostPredictObservations("rose", ROWS))
    assert isinstance(unknown, models.Failure) and "no model named" in unknown.detail
    short = post("/predict", models.PostPredictObservations("iris", [[1.0]]))
    assert short.detail[0].type_ == "too_short"
    body = models.PostV1ModelsNamePredictInstances([[1.0]])
    assert "Row 0 has 1 values" in post("/v1/models/{name}:predict", body, name="iris").error
    body = models.PostModelReferenceInvocationsInputs(ROWS)
    unknown = post("/model/{reference}/invocations", body, reference="rose")
    assert unknown.error_code == "RESOURCE_DOES_NOT_EXIST"


references = {path.split("/")[2] for path in PATHS if path.startswith("/model/")} - {"{reference}"}
assert {"birds", "numbered", "odd", "scripts", "diabetes@2", "iris@blue_green"} <= references
check_every_route_with_its_examples()
for each in sorted(references):
    check_model(each)
check_calls_as_a_user_writes_them()
check_failures_are_typed()
