"""Inference in the Open Inference Protocol, with Triton's extension for binary tensors."""

import math
from time import perf_counter
from typing import Annotated, Any, Literal, NotRequired

import numpy as np
from fastapi import APIRouter, Request
from pydantic import Field, TypeAdapter
from typing_extensions import TypedDict

from service.api.coding import offload, parse, write
from service.api.json_inputs import Size
from service.api.json_tensors import check_shape, to_array, with_shape
from service.api.requests import (
    application,
    documented_body,
    exchange,
    read_body,
    resolve,
    validate,
)
from service.api.responses import JSON, Answer
from service.artifact import Array, Artifact, Tensors
from service.catalog.application import Application
from service.catalog.version import Version
from service.errors import InvalidInputError, InvalidRequestError, NotFoundError, quote

router = APIRouter(tags=["Open Inference Protocol"])

_HEADER_LENGTH = b"inference-header-content-length"
DTYPES = {
    "BOOL": "bool",
    **{f"INT{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"UINT{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"FP{bits}": f"float{bits}" for bits in (16, 32, 64)},
}
_DATATYPES = {np.dtype(dtype): datatype for datatype, dtype in DTYPES.items()}


class InputParameters(TypedDict, total=False):
    binary_data_size: Size


class Input(TypedDict):
    name: str
    shape: list[Size]
    datatype: Literal[tuple(DTYPES)]  # type: ignore[valid-type]
    parameters: NotRequired[InputParameters | None]
    data: NotRequired[Any]


class OutputParameters(TypedDict, total=False):
    binary_data: bool
    classification: Literal[0]


class Output(TypedDict):
    name: str
    parameters: NotRequired[OutputParameters | None]


class Parameters(TypedDict, total=False):
    binary_data_output: bool
    timeout: Annotated[Size, Field(description="A shorter deadline, in microseconds.")]


class InferenceRequest(TypedDict):
    id: NotRequired[Annotated[str, Field(max_length=1024)] | None]
    parameters: NotRequired[Parameters | None]
    inputs: list[Input]
    outputs: NotRequired[list[Output] | None]


INFERENCE_REQUEST = TypeAdapter(InferenceRequest)


def datatype_of(dtype: np.dtype[Any]) -> str:
    if dtype not in _DATATYPES:
        raise InvalidRequestError(f"The Open Inference Protocol has no type for {dtype}.")
    return _DATATYPES[dtype]


def version_number(text: str | None) -> int | None:
    if text is not None and not (text.isdecimal() and len(text) < 19):
        raise NotFoundError(f"There is no version {quote(text)}: versions are whole numbers.")
    return None if text is None else int(text)


def _documented(*path_parameters: str) -> dict[str, Any]:
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in path_parameters
    ]
    return {"parameters": parameters, **documented_body({JSON: INFERENCE_REQUEST})}


@router.post(
    "/v2/models/{name}/versions/{version}/infer", openapi_extra=_documented("name", "version")
)
@router.post("/v2/models/{name}/infer", openapi_extra=_documented("name"))
async def infer(request: Request) -> Answer:
    """Binary tensors follow the JSON, whose length is in `Inference-Header-Content-Length`."""
    path = request.scope["path_params"]
    declared = _json_length(exchange(request).headers.get(_HEADER_LENGTH))
    body = memoryview(await read_body(request, aligned_at=declared or 0))
    version = await resolve(request, path["name"], version_number(path.get("version")))

    started, length = perf_counter(), len(body) if declared is None else declared
    if not 0 <= length <= len(body):
        raise InvalidRequestError(
            f"Inference-Header-Content-Length must be from 0 to the body's length, {len(body)}."
        )
    if length:
        call = validate(INFERENCE_REQUEST, await parse(application(request), body[:length]))
    else:
        call = _imply_json(version.artifact, body)
    tensors = await offload(length, read_tensors, call, body[length:])
    del body  # A request that waits holds only its tensors.
    version.meter.stage("decode", perf_counter() - started)

    parameters = call.get("parameters") or {}
    if timeout := parameters.get("timeout"):
        exchange(request).shorten_deadline(timeout / 1e6)
    wanted = {
        output["name"]: output.get("parameters") or {} for output in call.get("outputs") or []
    }
    outputs = await version.predict(tensors, [*wanted])

    started = perf_counter()
    default = parameters.get("binary_data_output", False)
    binary = {name for name in outputs if wanted.get(name, {}).get("binary_data", default)}
    response = await _write_response(application(request), version, call.get("id"), outputs, binary)
    version.meter.stage("encode", perf_counter() - started)
    return response


def _json_length(header: bytes | None) -> int | None:
    """Negative for a header that is no length."""
    if header is None:
        return None
    return int(header) if header.isdigit() and len(header) < 19 else -1


def read_tensors(call: InferenceRequest, rest: memoryview) -> Tensors:
    """`rest` is what follows the JSON in the body."""
    tensors = {}
    for tensor in call["inputs"]:
        name, dtype = tensor["name"], DTYPES[tensor["datatype"]]
        size = (tensor.get("parameters") or {}).get("binary_data_size")
        if name in tensors:
            raise InvalidInputError(f"Input {quote(name)} is given twice.")
        if size is not None:
            tensors[name], rest = _read_binary(tensor, size, rest), rest[size:]
        elif "data" in tensor:
            tensors[name] = with_shape(
                name, to_array(name, tensor.pop("data"), dtype), tensor["shape"]
            )
        else:
            raise InvalidInputError(f"Input {quote(name)} has neither data nor binary_data_size.")
    if rest:
        raise InvalidInputError(f"The body has {len(rest)} bytes more than its inputs' sizes say.")
    return tensors


def _read_binary(tensor: Input, size: int, rest: memoryview) -> Array:
    name, shape, dtype = tensor["name"], tensor["shape"], np.dtype(DTYPES[tensor["datatype"]])
    check_shape(name, shape)
    needed = math.prod(shape) * dtype.itemsize
    if not needed == size <= len(rest):
        raise InvalidInputError(
            f"Input {quote(name)} is {dtype} {shape}, which takes {needed} bytes. Its "
            f"binary_data_size is {size}, and the body has {len(rest)} bytes left."
        )
    array = np.frombuffer(rest[:size], dtype).reshape(shape)
    return array.view(np.uint8) != 0 if dtype.kind == "b" else array


def _imply_json(artifact: Artifact, body: memoryview) -> InferenceRequest:
    """With no JSON, the body is the model's one input, and its length gives the one free size."""
    spec = artifact.inputs[0] if len(artifact.inputs) == 1 else None
    if spec is None or spec.shape is None or spec.shape.count(-1) > 1:
        raise InvalidRequestError(
            "A body with no JSON suits only a model with one input, of at most one free size."
        )
    row = abs(math.prod(spec.shape)) * np.dtype(spec.dtype).itemsize
    tensor: Input = {
        "name": spec.name,
        "shape": [len(body) // max(row, 1) if size < 0 else size for size in spec.shape],
        "datatype": datatype_of(np.dtype(spec.dtype)),
        "parameters": {"binary_data_size": len(body)},
    }
    return {"inputs": [tensor], "parameters": {"binary_data_output": True}}


async def _write_response(
    app: Application, version: Version, call_id: str | None, outputs: Tensors, binary: set[str]
) -> Answer:
    tensors, buffers = [], []
    for name, array in outputs.items():
        tensor = {"name": name, "datatype": datatype_of(array.dtype), "shape": array.shape}
        if name in binary:
            tensors.append({**tensor, "parameters": {"binary_data_size": array.nbytes}})
            buffers.append(array.ravel().view(np.uint8).data)
        else:
            tensors.append({**tensor, "data": array.ravel()})
    answer = {"model_name": version.name, "model_version": str(version.number), "outputs": tensors}
    listed = [array for name, array in outputs.items() if name not in binary]
    head = await write(app, answer if call_id is None else {"id": call_id, **answer}, listed)
    if not binary:
        return Answer(head)
    response = Answer(head, *filter(len, buffers), kind=b"application/octet-stream")
    response.raw_headers.append((_HEADER_LENGTH, b"%d" % len(head)))
    return response
