"""The rest of the Open Inference Protocol, with the extensions that Triton's clients use."""

from asyncio import shield
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Request

from service import __version__
from service.api.oip_infer import datatype_of, version_number
from service.api.requests import application, read_body
from service.catalog.version import Version
from service.errors import InvalidRequestError
from service.metrics import Meter

router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])

_PLATFORM = "onnxruntime_onnx"
_EXTENSIONS = ["binary_tensor_data", "model_configuration", "model_repository", "statistics"]


async def _find(request: Request, name: str, version: str | None = None) -> Version:
    return await application(request).catalog.find(name, version_number(version))


_Found = Annotated[Version, Depends(_find)]


@router.get("")
async def server_metadata() -> dict[str, Any]:
    return {"name": "paddleport", "version": __version__, "extensions": _EXTENSIONS}


@router.post("/repository/index")
async def repository_index(request: Request) -> list[dict[str, str]]:
    return [
        {
            "name": version.name,
            "version": str(version.number),
            "state": "UNAVAILABLE" if version.problem else "READY",
            "reason": version.problem or "",
        }
        for version in application(request).catalog.versions()
    ]


@router.post("/repository/models/{name}/load")
async def load_model(request: Request, name: str) -> None:
    """Load a stored model now. Models also load by themselves; upload them with POST /models."""
    if b'"file:' in bytes(await read_body(request)):
        raise InvalidRequestError("This call takes no files. Upload them with POST /models.")
    await (await _find(request, name)).warm()


@router.post("/repository/models/{name}/unload")
async def unload_model(request: Request, name: str) -> None:
    """Free a model's memory. It stays stored, and its next request loads it again."""
    await _find(request, name)
    for version in application(request).catalog.versions(name):
        await shield(version.unload())


@router.get("/models/stats")
async def all_statistics(request: Request) -> dict[str, Any]:
    return {"model_stats": [_statistics(v) for v in application(request).catalog.versions()]}


@router.get("/models/{name}/stats")
@router.get("/models/{name}/versions/{version}/stats")
async def model_statistics(request: Request, found: _Found) -> dict[str, Any]:
    every = application(request).catalog.versions(found.name)
    versions = [found] if "version" in request.path_params else every
    return {"model_stats": [_statistics(version) for version in versions]}


@router.get("/models/{name}")
@router.get("/models/{name}/versions/{version}")
async def model_metadata(request: Request, found: _Found) -> dict[str, Any]:
    return {
        "name": found.name,
        "versions": [str(v.number) for v in application(request).catalog.versions(found.name)],
        "platform": _PLATFORM,
        "inputs": _tensors(found, "inputs"),
        "outputs": _tensors(found, "outputs"),
    }


@router.get("/models/{name}/ready")
@router.get("/models/{name}/versions/{version}/ready")
async def model_ready(found: _Found) -> dict[str, Any]:
    await found.prepare()
    return {"name": found.name, "ready": True}


@router.get("/models/{name}/config")
@router.get("/models/{name}/versions/{version}/config")
async def model_config(found: _Found) -> dict[str, Any]:
    """With `max_batch_size` 0, clients take each shape whole, batch axis and all."""

    def convert(side: str) -> list[dict[str, Any]]:
        return [
            {"name": t["name"], "data_type": f"TYPE_{t['datatype']}", "dims": t["shape"]}
            for t in _tensors(found, side)
        ]

    return {
        "name": found.name,
        "platform": _PLATFORM,
        "max_batch_size": 0,
        "input": convert("inputs"),
        "output": convert("outputs"),
    }


def _tensors(version: Version, side: str) -> list[dict[str, Any]]:
    return [
        {
            "name": spec["name"],
            "datatype": datatype_of(np.dtype(spec["dtype"])),
            "shape": [-1] if spec["shape"] is None else spec["shape"],
        }
        for spec in version.describe()[side]
    ]


def _statistics(version: Version) -> dict[str, Any]:
    return {
        "name": version.name,
        "version": str(version.number),
        "inference_count": version.meter.rows,
        "execution_count": version.meter.runs,
        "inference_stats": {
            key: {"count": count, "ns": round(seconds * 1e9)}
            for key, (count, seconds) in _durations(version.meter).items()
        },
    }


def _durations(meter: Meter) -> dict[str, tuple[int, float]]:
    count, seconds = meter.totals(succeeded=True)
    return {
        "success": (count, seconds),
        "fail": meter.totals(succeeded=False),
        "queue": (count, meter.stage_seconds["queue"]),
        "compute_input": (count, meter.stage_seconds["decode"]),
        "compute_infer": (count, meter.stage_seconds["run"]),
        "compute_output": (count, meter.stage_seconds["encode"]),
        "cache_hit": (0, 0),
        "cache_miss": (0, 0),
    }
