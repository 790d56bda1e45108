"""The two forms of a request with pictures: multipart, and JSON with base64."""

import base64
import io
import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter, WithJsonSchema
from python_multipart import FormParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field as FormField
from python_multipart.multipart import File, parse_options_header

from service.api.json_reader import Body
from service.api.requests import validate
from service.errors import InvalidRequestError, TooLargeError, quote
from service.tasks.options import Options

MULTIPART = "multipart/form-data"
_MAX_PICTURES = 256
_DATA_URL = re.compile(r"data:[^,]{0,100},")


def _from_base64(text: Any) -> bytes:
    if not isinstance(text, str) or text.startswith(("http://", "https://")):
        raise ValueError("a picture is its file's bytes in base64; the server fetches nothing")
    if prefix := _DATA_URL.match(text):
        text = text[prefix.end() :]
    text = "".join(text.split())
    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), altchars="-_", validate=True)
    except ValueError:
        raise ValueError("this is not base64") from None


_Base64 = Annotated[
    bytes, BeforeValidator(_from_base64), WithJsonSchema({"type": "string", "format": "byte"})
]
_File = Annotated[bytes, WithJsonSchema({"type": "string", "format": "binary"})]


class PictureCall(Options):
    model: str
    version: Annotated[int, Field(lt=2**63)] | None = None


class PictureRequest(PictureCall):
    images: list[_Base64] = Field(min_length=1)


class PictureForm(PictureCall):
    image: list[_File]


_JSON_REQUEST = TypeAdapter(PictureRequest)
FORM = TypeAdapter(PictureForm)


def read_picture_json(document: dict[str, Any]) -> tuple[PictureCall, list[bytes]]:
    if isinstance(document["images"], list):
        _check_count(len(document["images"]))
    call = validate(_JSON_REQUEST, document)
    return call, call.images


def read_picture_form(content_type: bytes, body: Body) -> tuple[PictureCall, list[bytes]]:
    fields: dict[str, Any] = {}
    pictures = []
    for name, content in _read_parts(content_type, bytes(body)):
        if name == "image":
            pictures.append(content)
        elif name in fields or name not in PictureCall.model_fields:
            raise InvalidRequestError(
                f"The form has an unexpected field {quote(name)}. It takes 'image' files, and one "
                f"each of {', '.join(sorted(PictureCall.model_fields))}."
            )
        elif content:  # A browser sends the fields that were left empty too.
            fields[name] = content.decode(errors="replace")
    if not pictures:
        raise InvalidRequestError("The form needs a picture, as in -F image=@photo.jpg.")
    _check_count(len(pictures))
    return validate(FORM, {**fields, "image": pictures}, "form"), pictures


def _read_parts(content_type: bytes, body: bytes) -> list[tuple[str, bytes]]:
    parts: list[tuple[str, bytes]] = []
    ended: list[bool] = []

    def keep(part: FormField | File) -> None:
        _check_count(len(parts) - len(PictureCall.model_fields))
        if isinstance(part, FormField):
            content = part.value or b""
        else:
            assert isinstance(part.file_object, io.BytesIO)
            content = part.file_object.getvalue()
        parts.append(((part.field_name or b"").decode(errors="replace"), content))

    try:
        parser = FormParser(
            MULTIPART,
            on_field=keep,
            on_file=keep,
            on_end=lambda: ended.append(True),
            boundary=parse_options_header(content_type)[1].get(b"boundary"),
            config={"MAX_MEMORY_FILE_SIZE": len(body)},
        )
        parser.write(body)
    except FormParserError:
        raise InvalidRequestError("The multipart body is malformed.") from None
    if not ended:
        raise InvalidRequestError("The multipart body ends before its last boundary.")
    return parts


def _check_count(pictures: int) -> None:
    if pictures > _MAX_PICTURES:
        raise TooLargeError(f"A request may hold {_MAX_PICTURES} pictures. Send fewer at a time.")
