"""A picture file as RGB bytes, the way a viewer shows it."""

import io
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np
from PIL import ExifTags, Image, ImageCms, TiffImagePlugin, UnidentifiedImageError

from service.artifact import Array
from service.errors import InvalidInputError, PaddleportError, TooLargeError

Image.MAX_IMAGE_PIXELS = None  # open_picture has the limit.

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")
_STRIP_PIXELS = 100_000
_Tag = ExifTags.Base
# ImageOps.exif_transpose also rewrites the EXIF block, and fails on some cameras' odd tags.
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def open_picture(content: bytes, max_pixels: int) -> Image.Image:
    """Reads only the header."""
    with _explained():
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
        image.decodermaxblock = 2**22  # After each block, the decoder waits for the GIL.
        if isinstance(image, TiffImagePlugin.TiffImageFile) and _has_more_pages(image):
            raise _refusal("The TIFF has several pages. Send each page as a picture of its own.")
    if image.width * image.height > max_pixels:
        raise TooLargeError(
            f"The picture has {image.width} x {image.height} pixels, over the limit of "
            f"{max_pixels:,}. Shrink it, or raise PADDLEPORT_MAX_PIXELS."
        )
    if image.mode in ("I", "F"):
        raise _refusal(
            "The picture has signed, 32-bit or floating-point samples, which have no fixed white. "
            "Save it with 8 or 16 bits."
        )
    return image


def decode(image: Image.Image) -> Array:
    """[height, width, 3], upright, and on white where it is transparent. Closes `image`."""
    with _explained(), closing(image):
        image.load()  # This turns a TIFF upright, and takes its orientation tag away.
        turn = _UPRIGHT.get(image.getexif().get(_Tag.Orientation, 1))
        rgb = _in_rgb(image)
        return _as_array(rgb if turn is None else rgb.transpose(turn))


def _as_array(image: Image.Image) -> Array:
    """Strip by strip, within the cache. All at once takes longer than decoding a JPEG."""
    width, height = image.size
    pixels, rows = np.empty((height, width, 3), np.uint8), max(_STRIP_PIXELS // width, 1)
    for top in range(0, height, rows):
        pixels[top : top + rows] = np.asarray(image.crop((0, top, width, min(top + rows, height))))
    return pixels


def _has_more_pages(image: TiffImagePlugin.TiffImageFile) -> bool:
    if not image.is_animated:
        return False
    image.seek(1)
    is_thumbnail = image.tag_v2.get(_Tag.NewSubfileType, 0) & 1
    more = not is_thumbnail or image.n_frames > 2
    image.seek(0)
    return more


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        return _to_8_bits(image).convert("RGB")
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(io.BytesIO(profile), srgb, "CMYK", "RGB").apply(image)
    if image.has_transparency_data:
        rgba, page = image.convert("RGBA"), Image.new("RGB", image.size, "white")
        page.paste(rgba, mask=rgba)
        return page
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255 instead of scaling."""
    tags, samples = getattr(image, "tag_v2", {}), np.asarray(image)
    grey = (samples >> (tags.get(_Tag.BitsPerSample, (16,))[0] - 8)).astype(np.uint8)
    if tags.get(_Tag.PhotometricInterpretation) == 0:  # White is zero.
        grey = ~grey
    if "transparency" in image.info:
        grey[samples == image.info["transparency"]] = 255
    return Image.fromarray(grey)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise _refusal("The file is not a JPEG, PNG, WebP, BMP or TIFF picture.") from None
    except (PaddleportError, MemoryError):
        raise
    except Exception as error:  # Pillow's readers raise many kinds for a damaged file.
        raise _refusal(f"The picture is damaged or cut short: {str(error)[:120]}.") from None


def _refusal(message: str) -> InvalidInputError:
    return InvalidInputError(message, code="invalid_picture")
