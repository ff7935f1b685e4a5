"""The parts of which the protocols build their OpenAPI operations."""

from typing import Any

from gnb.api.endpoint import CSV, JSON
from gnb.api.protocols.references import REFERENCE_HELP, VERSION_HEADER

Schema = dict[str, Any]

# In words, since openapi-python-client warns of any request body that is declared as CSV.
CSV_HELP = f"The body may also be a table, one observation a row, sent as `{CSV}`."


def component(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def path_parameter(name: str) -> Schema:
    described = {"description": REFERENCE_HELP} if name == "reference" else {}
    return {"name": name, "in": "path", "required": True, "schema": TEXT} | described


def typed(*types: str, **keywords: Any) -> Schema:
    return {"type": list(types) if len(types) > 1 else types[0], **keywords}


def array(items: Schema, **keywords: Any) -> Schema:
    return typed("array", items=items, **keywords)


def record(required: dict[str, Schema], **optional: Schema) -> Schema:
    return typed("object", properties=required | optional, required=list(required))


def or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, typed("null")]}


def operation(summary: str, body: Schema, reply: Schema, **body_keywords: str) -> Schema:
    return {
        "summary": summary,
        "requestBody": {"required": True, "content": {JSON: {"schema": body}}, **body_keywords},
        "responses": {"200": reply},
    }


def named_reply(schema: Schema) -> Schema:
    header = {"description": "The version that answered, as `NAME@VERSION`.", "schema": TEXT}
    return {
        "description": "One answer for each row.",
        "headers": {VERSION_HEADER: header},
        "content": {JSON: {"schema": schema}},
    }


def one_of(forms: dict[str, Schema]) -> Schema:
    """A body with exactly one of these keys."""
    return {"oneOf": [record({key: form}) | {"title": key} for key, form in forms.items()]}


TEXT = typed("string")
LABELS = array(typed("string", "integer", "boolean"))
_ROW = {"anyOf": [array({}, title="Row"), typed("object", title="Record")]}
ROWS = array(_ROW, title="Rows", description="Lists in the model's order, or objects.")
_COLUMNS = typed("object", title="Columns", description="Each feature's column, by name.")
FRAME = {"anyOf": [ROWS, _COLUMNS]}
