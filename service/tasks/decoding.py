"""A picture file as RGB bytes, the way a viewer shows it."""

import io
from collections.abc import Iterator
from contextlib import closing, contextmanager

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, JpegImagePlugin, TiffImagePlugin, UnidentifiedImageError

from service.artifact import Array
from service.errors import InvalidInputError, PaddleportError, TooLargeError

Image.MAX_IMAGE_PIXELS = None  # open_picture has the limit.

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")
_STRIP_PIXELS = 100_000
_Tag = ExifTags.Base
# ImageOps.exif_transpose also rewrites the EXIF block, and fails on some cameras' odd tags.
# By orientation: whether the axes are swapped, and then OpenCV's code for a flip.
_UPRIGHT = {
    2: (False, 1),
    3: (False, -1),
    4: (False, 0),
    5: (True, None),
    6: (True, 1),
    7: (True, -1),
    8: (True, 0),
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
        is_photo = isinstance(image, JpegImagePlugin.JpegImageFile) and image.mode == "RGB"
        pixels = _decode_in_place(image) if is_photo else _as_array(_in_rgb(image))
        # Only now: loading turns a TIFF upright, and takes its orientation tag away.
        swaps, flip = _UPRIGHT.get(image.getexif().get(_Tag.Orientation, 1), (False, None))
    pixels = cv2.transpose(pixels) if swaps else pixels
    return pixels if flip is None else cv2.flip(pixels, flip)


def _decode_in_place(image: Image.Image) -> Array:
    """Pillow keeps four bytes a pixel, and decodes into the memory that an image already has."""
    padded = np.zeros((image.height, image.width, 4), np.uint8)
    image.im = ours = Image.frombuffer("RGBX", image.size, padded, "raw", "RGBX", 0, 1).im
    image.load()
    assert image.im is ours
    return cv2.cvtColor(padded, cv2.COLOR_RGBA2RGB)


def _as_array(image: Image.Image) -> Array:
    """Strip by strip, within the cache. All at once takes several times as long."""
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
    image.load()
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
