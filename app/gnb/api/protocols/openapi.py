"""What the OpenAPI document says of the protocols' prediction routes."""

from typing import Any

from gnb.api.endpoint import JSON
from gnb.api.protocols.native.protocol import CSV_HELP, component
from gnb.api.protocols.references import VERSION_HEADER
from gnb.api.protocols.v2.inference import OUTPUTS
from gnb.api.protocols.v2.tensors import DATATYPES

Schema = dict[str, Any]

_BINARY = "application/octet-stream"


def _typed(*types: str, **keywords: Any) -> Schema:
    return {"type": list(types) if len(types) > 1 else types[0], **keywords}


def _list(items: Schema, **keywords: Any) -> Schema:
    return _typed("array", items=items, **keywords)


def _object(required: dict[str, Schema], **optional: Schema) -> Schema:
    return _typed("object", properties=required | optional, required=list(required))


def _or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, _typed("null")]}


def _operation(summary: str, body: Schema, reply: Schema, **body_keywords: str) -> Schema:
    return {
        "summary": summary,
        "requestBody": {"required": True, "content": {JSON: {"schema": body}}, **body_keywords},
        "responses": {"200": reply},
    }


def _named_reply(schema: Schema) -> Schema:
    header = {"description": "The version that answered, as `NAME@VERSION`.", "schema": _TEXT}
    return {
        "description": "One answer for each row.",
        "headers": {VERSION_HEADER: header},
        "content": {JSON: {"schema": schema}},
    }


def _one_of(forms: dict[str, Schema]) -> Schema:
    """A body with exactly one of these keys."""
    return {"oneOf": [_object({key: form}) | {"title": key} for key, form in forms.items()]}


_TEXT, _FLAG, _COUNT = _typed("string"), _typed("boolean"), _typed("integer", minimum=0)
_LABELS = _list(_typed("string", "integer", "boolean"))
_ROW = {"anyOf": [_list({}, title="Row"), _typed("object", title="Record")]}
_ROWS = _list(_ROW, title="Rows", description="Lists in the model's order, or objects.")
_COLUMNS = _typed("object", title="Columns", description="Each feature's column, by name.")
_FRAME = {"anyOf": [_ROWS, _COLUMNS]}
_INPUT = _object(
    {
        "name": _TEXT | {"description": "Any name for a matrix; the feature's for a column."},
        "shape": _list(_typed("integer", minimum=-1), minItems=1, maxItems=2),
        "datatype": {"enum": list(DATATYPES)},
    },
    data=_typed("array", "null", items={}, description="Row by row, flat or nested."),
    parameters=_or_null(
        _object({}, binary_data_size=_or_null(_COUNT), content_type=_or_null(_TEXT))
    ),
)
_INFERENCE = _object(
    {"inputs": _list(_INPUT, minItems=1)},
    id=_or_null(_TEXT),
    parameters=_or_null(_object({}, binary_data_output=_FLAG)),
    outputs=_or_null(
        _list(
            _object(
                {"name": {"enum": list(OUTPUTS)}},
                parameters=_or_null(_object({}, binary_data=_or_null(_FLAG))),
            ),
            maxItems=len(OUTPUTS),
        )
    ),
)
_OUTPUT = _object(
    {
        "name": {"enum": list(OUTPUTS)},
        "shape": _list(_COUNT),
        "datatype": {"enum": ["FP64", "INT64", "BOOL", "BYTES"]},
        "parameters": _object({"content_type": _TEXT}),
        "data": _list(_typed("number", "string", "boolean"), description="Flat, row by row."),
    }
)
_INFERRED = _object(
    dict.fromkeys(("model_name", "model_version", "id"), _TEXT)
    | {"parameters": _typed("object"), "outputs": _list(_OUTPUT)}
)

ERROR = component("InferenceFailure")
MLFLOW_ERROR = component("MlflowFailure")

INFER = _operation(
    "Predict from tensors",
    _INFERENCE,
    {
        "description": "The outputs asked for, or else `predict` and `predict_proba`.",
        "content": {JSON: {"schema": _INFERRED}, _BINARY: {}},
    },
) | {
    "description": "Binary tensors follow the JSON, whose length is then in the header "
    "`Inference-Header-Content-Length`. The same holds for the reply."
}

PREDICT = _operation(
    "Predict the class of instances",
    _one_of({"instances": _FRAME, "inputs": _FRAME}),
    _named_reply(
        _object({"predictions": _LABELS}, outputs=_LABELS | {"description": "Only for `inputs`."})
    ),
)

_SPLIT = _object({"data": _ROWS}, columns=_or_null(_list(_typed("string", "integer"))), index={})
_FORMS: Schema = {"dataframe_split": _SPLIT | {"additionalProperties": False}}
_FORMS |= dict.fromkeys(("dataframe_records", "instances", "inputs"), _FRAME)
_INVOCATION = _one_of(_FORMS)
INVOKE = _operation(
    "Predict the class of a data frame's rows",
    _INVOCATION,
    _named_reply(_object({"predictions": _LABELS})),
    description=CSV_HELP,
)
INVOKE_PROBA = _operation(
    "Predict the probabilities of a data frame's rows",
    _INVOCATION,
    _named_reply(_object({"predictions": _list(_list(_typed("number")))})),
    description=CSV_HELP,
)

INDEX = {"schema": _object({}, ready=_or_null(_FLAG)), "example": {"ready": True}}


def in_path(name: str) -> Schema:
    """Declare a part of the path that a handler shared by several routes cannot declare."""
    return {"parameters": [{"name": name, "in": "path", "required": True, "schema": _TEXT}]}


def tensor_examples(observation: Schema) -> dict[str, object]:
    row = list(observation.values())
    types = ["BYTES" if isinstance(value, str) else "FP64" for value in row]
    matrix = {"name": "input-0", "shape": [1, len(row)], "datatype": "FP64", "data": row}
    columns = [
        {"name": name, "shape": [1], "datatype": datatype, "data": [observation[name]]}
        for name, datatype in zip(observation, types, strict=True)
    ]
    by_column: dict[str, object] = {
        "Columns": {"inputs": columns, "outputs": [{"name": "predict"}]}
    }
    return by_column if "BYTES" in types else {"One matrix": {"inputs": [matrix]}, **by_column}


def instance_examples(observation: Schema) -> dict[str, object]:
    row = list(observation.values())
    return {"Lists": {"instances": [row]}, "Objects": {"instances": [observation]}}


def frame_examples(observation: Schema) -> dict[str, object]:
    split = {"columns": list(observation), "data": [list(observation.values())]}
    return {"Split": {"dataframe_split": split}, "Records": {"dataframe_records": [observation]}}
