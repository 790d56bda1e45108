"""POST /predict, when it is given pictures."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from typing import Any
from weakref import WeakKeyDictionary

import orjson
from fastapi import Request
from pydantic import BaseModel

from service.api.picture_requests import PictureCall
from service.api.pipelines import resolve_members
from service.api.requests import application, exchange, resolve
from service.api.responses import Answer
from service.artifact import Array
from service.catalog.application import Application
from service.catalog.version import Version
from service.errors import InvalidInputError, InvalidRequestError, TooLargeError
from service.metrics import Meter
from service.runtime.servable import Servable
from service.tasks.options import Options, Result
from service.tasks.recipe import Recipe
from service.tasks.work import Offload, Workshop, map_concurrently

Predict = Callable[[Array, Options], Awaitable[Result]]

# What a picture needs while it is worked on: copies of its pixels, and its tensors.
_BYTES_PER_PIXEL = 12
_TENSOR_BYTES = 16 * 2**20

_RECIPES: WeakKeyDictionary[Servable, Recipe] = WeakKeyDictionary()


class PictureAnswer(BaseModel):
    model: str
    version: int | None
    """None for a pipeline."""
    results: list[dict[str, Any]]


async def predict_pictures(
    request: Request, read: Callable[[], tuple[PictureCall, list[bytes]]]
) -> Answer:
    app = application(request)
    offload = Offload(_workshop(app).threads)
    call, files = await offload("decode", read)
    if call.model not in app.catalog.models and not app.catalog.pipeline(call.model):
        await app.catalog.refresh()  # Another replica may have just stored it.

    if definition := app.catalog.pipeline(call.model):
        meter = exchange(request).meter = Meter(call.model, "")
        if call.version is not None:
            raise InvalidRequestError(f"{call.model!r} is a pipeline, which has no versions.")
        call.check_for(definition["type"])
        number, members = None, await resolve_members(app.catalog, definition)
    else:
        version = await resolve(request, call.model, call.version)
        call.check_for((await _recipe(version)).task)
        meter, number, members = version.meter, version.number, {"model": version}

    predict = await _assemble(app, members, offload)
    results = await _predict_each(app, predict, files, call, offload)
    answer = {"model": call.model, "version": number, "results": results}
    text = offload.at_once("encode", orjson.dumps, answer)
    for stage, seconds in offload.seconds.items():
        meter.stage(stage, seconds)
    return Answer(text)


async def _assemble(app: Application, members: dict[str, Version], offload: Offload) -> Predict:
    await _import_picture_libraries()
    from service.tasks.ocr import Ocr
    from service.tasks.predictor import Predictor

    by_role = {}
    for role, version in members.items():
        recipe = await _recipe(version)
        run = partial(version.predict, outputs=recipe.outputs, digest=recipe.digest)
        by_role[role] = Predictor(recipe, run, offload)
    if "model" in by_role:
        return by_role["model"].predict
    orientation = by_role.get("orientation")
    return Ocr(by_role["detector"], by_role["recognizer"], orientation, _at_once(app)).predict


async def _predict_each(
    app: Application, predict: Predict, files: list[bytes], options: Options, offload: Offload
) -> list[Result]:
    from service.tasks.decoding import decode, open_picture

    images = []
    for index, content in enumerate(files):
        with _naming(index, len(files)):
            images.append(await offload("decode", open_picture, content, app.settings.max_pixels))

    async def predict_one(index: int) -> Result:
        image = images[index]
        size = image.width * image.height * _BYTES_PER_PIXEL + _TENSOR_BYTES
        async with _workshop(app).room(size):
            with _naming(index, len(files)):
                return await predict(await offload("decode", decode, image), options)

    return await map_concurrently(predict_one, range(len(images)), _at_once(app))


async def _recipe(version: Version) -> Recipe:
    servable, pictures = version.servable, version.artifact.pictures
    if pictures is None or pictures.task is None:
        reason = pictures.reason if pictures else "It came with no YAML and no task in its config."
        raise InvalidInputError(
            f"Model {version.name!r} takes tensors, not pictures. {reason}",
            code="no_picture_recipe",
            missing_steps=pictures.missing_steps if pictures else [],
        )
    if servable not in _RECIPES:
        await servable.repair()
        _RECIPES[servable] = await asyncio.to_thread(Recipe.load, servable.folder)
    return _RECIPES[servable]


@contextmanager
def _naming(index: int, count: int) -> Iterator[None]:
    try:
        yield
    except (InvalidInputError, TooLargeError) as error:
        if count == 1:
            raise
        message = f"Picture {index + 1} of {count}: {error}"
        raise type(error)(message, code=error.code, **error.details) from None


def _at_once(app: Application) -> int:
    """Enough runs to fill the cores, and so few that one request never fills a model's queue."""
    return max(1, min(2 * app.settings.threads, math.isqrt(app.settings.max_queue) // 2))


@cache
def _workshop(app: Application) -> Workshop:
    return Workshop(app.settings.threads, app.settings.queue_memory, app.settings.max_queue)


def _import_picture_libraries() -> Awaitable[object]:
    """OpenCV and Pillow are large and slow to load, and a server of tensors never needs them."""
    return asyncio.shield(_importing())


@cache
def _importing() -> asyncio.Future[object]:
    modules = ["service.tasks.decoding", "service.tasks.ocr"]
    return asyncio.ensure_future(asyncio.to_thread(list, map(import_module, modules)))
