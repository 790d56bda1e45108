"""POST /predict."""

from functools import cache, partial
from time import perf_counter
from typing import Annotated, Any, NotRequired

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, TypeAdapter, with_config
from typing_extensions import TypedDict

from service.api.coding import SMALL, offload, parse, write
from service.api.json_inputs import Tensor, are_arrays, read_inputs
from service.api.picture_requests import (
    FORM,
    MULTIPART,
    PictureRequest,
    read_picture_form,
    read_picture_json,
)
from service.api.pictures import PictureAnswer, predict_pictures
from service.api.requests import (
    application,
    documented_body,
    exchange,
    read_body,
    resolve,
    validate,
)
from service.api.responses import JSON, Answer
from service.artifact import Tensors
from service.catalog.version import Version

router = APIRouter(tags=["Predictions"])


@with_config(ConfigDict(extra="forbid"))
class TensorRequest(TypedDict):
    """An input is a number, nested lists, or an object like an output."""

    model: str
    version: NotRequired[Annotated[int, Field(lt=2**63)] | None]
    inputs: dict[str, SkipValidation[list[Any] | Tensor | float]]
    outputs: NotRequired[list[str] | None]


class TensorAnswer(BaseModel):
    model: str
    version: int
    outputs: dict[str, Tensor]


_REQUEST = TypeAdapter(TensorRequest)
_dtype_name = cache(str)  # NumPy works a name out afresh each time, in Python.


@router.post(
    "/predict",
    response_model=TensorAnswer | PictureAnswer,
    openapi_extra=documented_body(
        {JSON: TypeAdapter(TensorRequest | PictureRequest), MULTIPART: FORM}
    ),
)
async def predict(request: Request) -> Answer:
    """Run a model. With no `version`, the model's traffic setting chooses one."""
    content_type = exchange(request).headers.get(b"content-type", b"")
    body = await read_body(request)
    if content_type.lower().startswith(b"multipart/"):
        return await predict_pictures(request, partial(read_picture_form, content_type, body))
    started, size = perf_counter(), len(body)
    document = await parse(application(request), body)
    del body  # A request that waits holds only its tensors.
    if isinstance(document, dict) and "images" in document:
        return await predict_pictures(request, partial(read_picture_json, document))
    call = validate(_REQUEST, document)
    parsing = perf_counter() - started
    version = await resolve(request, call["model"], call.get("version"))

    started, wanted = perf_counter(), call.get("outputs")
    work = size // 32 if size > SMALL and are_arrays(call["inputs"]) else size
    tensors = await offload(work, read_inputs, version.artifact, call["inputs"])
    del document, call
    version.meter.stage("decode", parsing + perf_counter() - started)

    outputs = await version.predict(tensors, wanted)

    started = perf_counter()
    answer = await write(application(request), _document(version, outputs), outputs.values())
    version.meter.stage("encode", perf_counter() - started)
    return Answer(answer)


def _document(version: Version, outputs: Tensors) -> dict[str, Any]:
    tensors = {
        name: {"dtype": _dtype_name(array.dtype), "shape": array.shape, "data": array}
        for name, array in outputs.items()
    }
    return {"model": version.name, "version": version.number, "outputs": tensors}
