"""The live document against the live server."""

import subprocess
from pathlib import Path

from tests.support import GNB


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
