"""The live document against the live server."""

import subprocess
from pathlib import Path

import jsonschema_rs

from tests.clients.awkward import FEATURES, add_awkward_models
from tests.support import GNB, serving


def test_schemathesis_finds_no_500_and_no_reply_outside_its_schema(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    checks += ",response_schema_conformance"
    command = [
        Path(GNB).with_name("schemathesis"),
        "run",
        f"{server.url}/openapi.json",
        "--url",
        server.url,
    ]
    command += [
        "--checks",
        checks,
        "--phases",
        "examples,fuzzing",
        "--seed",
        "1",
        "--max-examples",
        "8",
    ]

    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=900)

    assert result.returncode == 0, result.stdout + result.stderr


def test_every_example_works_as_it_stands(server):
    tried = 0
    for path, operations in server.get("/openapi.json").json()["paths"].items():
        operation = operations.get("post", {})
        values = {each["name"]: each.get("example") for each in operation.get("parameters", ())}
        content = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
        for example in content.get("examples", {}).values():
            reply = server.post(path.format(**values), json=example["value"])
            assert reply.status_code == 200, (path, reply.text)
            tried += 1
    assert tried > 50


def test_a_models_routes_have_its_features_with_their_units(server):
    schemas = server.get("/openapi.json").json()["components"]["schemas"]

    glucose = schemas["diabetes.1.Observation"]["properties"]["Glucose"]

    assert "mg/dL" in glucose["description"] and "0 means not measured" in glucose["description"]
    assert schemas["odd.1.Observation"]["required"] == [
        "model_config",
        "class",
        "<b>x</b>",
        'a "b"',
    ]


def test_names_that_clash_in_code_are_described_as_strictly_as_any(examples):
    add_awkward_models(examples)
    with serving(examples.path) as server:
        schemas = server.get("/openapi.json").json()["components"]["schemas"]
        for name in ("alike", "scripts"):
            validator = jsonschema_rs.validator_for(schemas[f"{name}.1.Observation"])
            good = dict.fromkeys(FEATURES[name], 1.5)
            bad = [good | {"unknown": 1.5}]
            for feature in good:
                bad.append(good | {feature: "text"})
                bad.append({key: value for key, value in good.items() if key != feature})

            assert validator.is_valid(good) and server.ask(name, good)
            for observation in bad:
                reply = server.post(f"/model/{name}/predict", json={"observation": observation})
                assert (validator.is_valid(observation), reply.status_code) == (False, 422)


def test_an_operations_id_is_its_path_unless_that_would_clash(examples):
    add_awkward_models(examples)
    with serving(examples.path) as server:
        paths = server.get("/openapi.json").json()["paths"]

    ids = {
        reference: paths[f"/model/{reference}/predict"]["post"]["operationId"]
        for reference in ("{reference}", "reference", "diabetes@2", "diabetes2")
    }

    assert ids == {
        "{reference}": "post.model.reference.predict",
        "reference": "post.model.reference.predict.2",
        "diabetes@2": "post.model.diabetes@2.predict",
        "diabetes2": "post.model.diabetes2.predict.2",
    }
