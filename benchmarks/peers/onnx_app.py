"""The expert's app: onnxruntime in float32 and orjson, with no validation."""

import gc

import numpy as np
import onnxruntime
import orjson
from fastapi import FastAPI, Request, Response

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
session = onnxruntime.InferenceSession("iris.onnx", options, providers=["CPUExecutionProvider"])
app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})


@app.post("/raw")
async def raw(request: Request) -> Response:
    rows = np.array(orjson.loads(await request.body())["instances"], dtype=np.float32)
    answer = {"probabilities": session.run(["probabilities"], {"X": rows})[0]}
    return Response(
        orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json"
    )


gc.collect()
gc.freeze()
