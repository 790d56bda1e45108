"""Requests as bytes, made once, so that no client's speed is part of a figure."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any

import httpx
import numpy as np

from service.artifact import Tensors

Reader = Callable[[Mapping[str, str], bytes], Any]

_JSON = {"Content-Type": "application/json"}
_HEAD_SIZE = "Inference-Header-Content-Length"


class CannotRunError(Exception):
    """Why a contender has no figure."""


@dataclass(frozen=True)
class Request:
    path: str
    headers: Mapping[str, str]
    body: bytes
    read: Reader

    def send(self, connection: HTTPConnection) -> tuple[Mapping[str, str], bytes]:
        connection.request("POST", self.path, self.body, self.headers)
        response = connection.getresponse()
        body = response.read()
        if response.status not in (200, 201):
            raise CannotRunError(f"answers {response.status}")
        return response.headers, body


def predict_json(model: str, feed: Tensors) -> Request:
    def read(_: object, body: bytes) -> list[np.ndarray]:
        outputs = json.loads(body)["outputs"].items()
        return [np.array(t["data"], t["dtype"]).reshape(t["shape"]) for _, t in outputs]

    inputs = {name: array.tolist() for name, array in feed.items()}
    return Request("/predict", _JSON, json.dumps({"model": model, "inputs": inputs}).encode(), read)


def protocol_json(model: str, feed: Tensors) -> Request:
    def read(_: object, body: bytes) -> list[np.ndarray]:
        outputs = json.loads(body)["outputs"]
        return [np.array(t["data"], _dtype(t)).reshape(t["shape"]) for t in outputs]

    inputs = [_describe(name, array, data=array.ravel().tolist()) for name, array in feed.items()]
    body = json.dumps({"inputs": inputs}).encode()
    return Request(f"/v2/models/{model}/infer", _JSON, body, read)


def protocol_binary(model: str, feed: Tensors) -> Request:
    def read(headers: Mapping[str, str], body: bytes) -> list[np.ndarray]:
        at, arrays = int(headers[_HEAD_SIZE]), []
        for tensor in json.loads(body[:at])["outputs"]:
            size = tensor["parameters"]["binary_data_size"]
            if not tensor["name"].endswith(".lod"):
                values = np.frombuffer(body[at : at + size], _dtype(tensor))
                arrays.append(values.reshape(tensor["shape"]))
            at += size
        return arrays

    inputs = [_describe(k, v, parameters={"binary_data_size": v.nbytes}) for k, v in feed.items()]
    head = json.dumps({"inputs": inputs, "parameters": {"binary_data_output": True}}).encode()
    headers = {_HEAD_SIZE: str(len(head)), "Content-Type": "application/octet-stream"}
    body = head + b"".join(array.tobytes() for array in feed.values())
    return Request(f"/v2/models/{model}/infer", headers, body, read)


def picture_form(model: str, picture: bytes, read: Reader) -> Request:
    return _form("/predict", read, data={"model": model}, files={"image": picture})


def upload_form(model: str, files: Mapping[str, bytes]) -> Request:
    parts = [("files", file) for file in files.items()]
    return _form("/models", lambda _, body: json.loads(body), data={"name": model}, files=parts)


def _form(path: str, read: Reader, **content: Any) -> Request:
    form = httpx.Request("POST", path, **content)
    return Request(path, {"Content-Type": form.headers["Content-Type"]}, form.read(), read)


def picture_body(picture: bytes, read: Reader) -> Request:
    return Request("/predict", {"Content-Type": "application/octet-stream"}, picture, read)


def read_class(_: object, body: bytes) -> tuple[int, float]:
    best = json.loads(body)["results"][0]["classes"][0]
    return best["id"], best["score"]


def read_lines(_: object, body: bytes) -> list[str]:
    return [line["text"] for line in json.loads(body)["results"][0]["lines"]]


def _describe(name: str, array: np.ndarray, **fields: object) -> dict[str, object]:
    datatype = array.dtype.name.replace("float", "fp").upper()
    return {"name": name, "shape": array.shape, "datatype": datatype, **fields}


def _dtype(tensor: Mapping[str, Any]) -> str:
    return tensor["datatype"].lower().replace("fp", "float")
