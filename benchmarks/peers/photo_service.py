"""photo_service.py ENGINE MODEL PORT: a hand-written ImageNet-style classifier, on OpenCV."""

import sys
from pathlib import Path

import cv2
import numpy as np
import orjson
from engines import ENGINES
from fastapi import FastAPI, Request, Response
from web import serve

MEAN = np.float32([0.485, 0.456, 0.406])[:, None, None] * 255
STD = np.float32([0.229, 0.224, 0.225])[:, None, None] * 255

cv2.setNumThreads(1)
run = ENGINES[sys.argv[1]](Path(sys.argv[2]))
app = FastAPI(openapi_url=None)


@app.post("/predict")
async def predict(request: Request) -> Response:
    pixels = cv2.imdecode(np.frombuffer(await request.body(), np.uint8), cv2.IMREAD_COLOR_RGB)
    height, width = (round(side * 256 / min(pixels.shape[:2])) for side in pixels.shape[:2])
    top, left = (height - 224) // 2, (width - 224) // 2
    crop = cv2.resize(pixels, (width, height))[top : top + 224, left : left + 224]
    [[scores]] = run({"x": ((np.ascontiguousarray(crop.transpose(2, 0, 1)) - MEAN) / STD)[None]})
    answer = {"results": [{"classes": [{"id": scores.argmax(), "score": scores.max()}]}]}
    body = orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(body, media_type="application/json")


serve(app)
