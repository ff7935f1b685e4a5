"""What the OpenAPI document says of the Open Inference Protocol's bodies."""

from gnb.api.endpoint import JSON
from gnb.api.protocols.openapi import TEXT, Schema, array, operation, or_null, record, typed
from gnb.api.protocols.v2.inference import OUTPUTS
from gnb.api.protocols.v2.tensors import DATATYPES

_FLAG, _COUNT = typed("boolean"), typed("integer", minimum=0)
_INPUT = record(
    {
        "name": TEXT | {"description": "Any name for a matrix; the feature's for a column."},
        "shape": array(typed("integer", minimum=-1), minItems=1, maxItems=2),
        "datatype": {"enum": list(DATATYPES)},
    },
    data=typed("array", "null", items={}, description="Row by row, flat or nested."),
    parameters=or_null(record({}, binary_data_size=or_null(_COUNT), content_type=or_null(TEXT))),
)
_INFERENCE = record(
    {"inputs": array(_INPUT, minItems=1)},
    id=or_null(TEXT),
    parameters=or_null(record({}, binary_data_output=_FLAG)),
    outputs=or_null(
        array(
            record(
                {"name": {"enum": list(OUTPUTS)}},
                parameters=or_null(record({}, binary_data=or_null(_FLAG))),
            ),
            maxItems=len(OUTPUTS),
        )
    ),
)
_OUTPUT = record(
    {
        "name": {"enum": list(OUTPUTS)},
        "shape": array(_COUNT),
        "datatype": {"enum": ["FP64", "INT64", "BOOL", "BYTES"]},
        "parameters": record({"content_type": TEXT}),
        "data": array(typed("number", "string", "boolean"), description="Flat, row by row."),
    }
)
_INFERRED = record(
    dict.fromkeys(("model_name", "model_version", "id"), TEXT)
    | {"parameters": typed("object"), "outputs": array(_OUTPUT)}
)

INFER = operation(
    "Predict from tensors",
    _INFERENCE,
    {
        "description": "The outputs asked for, or else `predict` and `predict_proba`.",
        "content": {JSON: {"schema": _INFERRED}, "application/octet-stream": {}},
    },
) | {
    "description": "Binary tensors follow the JSON, whose length is then in the header "
    "`Inference-Header-Content-Length`. The same holds for the reply."
}

INDEX = {"schema": record({}, ready=or_null(_FLAG)), "example": {"ready": True}}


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
