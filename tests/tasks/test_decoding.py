import contextlib
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from service.errors import InvalidInputError, TooLargeError
from service.tasks.decoding import decode, open_picture
from tests.tasks.toys import encoded

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)
COLOUR = Image.fromarray(PIXELS)
GREY = COLOUR.convert("L")


def read(content, max_pixels=10_000):
    return decode(open_picture(content, max_pixels))


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "WEBP"])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P", "1"])
def test_formats_and_modes(kind, mode):
    image = COLOUR.convert(mode)
    assert np.array_equal(read(encoded(image, kind, lossless=True)), image.convert("RGB"))


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_print_colours(kind, mode):
    image = Image.new("RGB", (16, 16), (200, 40, 90)).convert(mode)
    np.testing.assert_allclose(read(encoded(image, kind))[8, 8], (200, 40, 90), atol=2)


@pytest.mark.parametrize(("kind", "dtype"), [("PNG", "<u2"), ("TIFF", "<u2"), ("TIFF", ">u2")])
def test_sixteen_bits_are_scaled(kind, dtype):
    deep = Image.fromarray((np.asarray(GREY).astype(int) * 257).astype(dtype))
    assert np.array_equal(read(encoded(deep, kind)), GREY.convert("RGB"))


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_is_on_white(kind, mode):
    black = np.zeros((1, 3, 4), np.uint8)
    black[..., 3] = 0, 128, 255
    content = encoded(Image.fromarray(black).convert(mode), kind, lossless=True)
    assert read(content)[0].tolist() == [[255] * 3, [127] * 3, [0] * 3]


@pytest.mark.parametrize("mode", ["P", "L", "I;16"])
def test_a_transparent_colour_is_white(mode):
    assert (read(encoded(Image.new(mode, (2, 2)), transparency=0)) == 255).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_exif_orientation(kind, orientation, mode):
    upright = np.kron(np.asarray(GREY), np.ones((8, 8), np.uint8))
    stored = [
        *(upright, upright[:, ::-1], upright[::-1, ::-1], upright[::-1]),
        *(upright.T, np.rot90(upright), upright[::-1, ::-1].T, np.rot90(upright, -1)),
    ][orientation - 1]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    content = encoded(Image.fromarray(stored).convert(mode), kind, exif=exif, lossless=True)
    np.testing.assert_allclose(read(content)[..., 0], upright, atol=2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a JPEG"),
        (b"%PDF-1.7", "not a JPEG"),
        (encoded(COLOUR, "EPS"), "not a JPEG"),
        (encoded(COLOUR)[:-60], "cut short"),
        (encoded(COLOUR, "JPEG")[:-20], "cut short"),
        (encoded(COLOUR, "TIFF", save_all=True, append_images=[GREY]), "several pages"),
        (encoded(GREY.convert("F"), "TIFF"), "floating-point"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(content)


@pytest.mark.parametrize("shape", [(701, 333), (3, 150_000), (150_001, 1)])
def test_a_picture_of_many_strips_is_whole(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert np.array_equal(read(encoded(Image.fromarray(pixels)), pixels.size), pixels)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"subsampling": 0}])
@pytest.mark.parametrize("kind", ["JPEG", "MPO"])
def test_a_photo_has_the_pixels_that_pillow_gives(kind, options):
    frames = {"save_all": True, "append_images": [COLOUR.rotate(180)]} if kind == "MPO" else {}
    content = encoded(COLOUR, kind, **options, **frames)
    assert np.array_equal(read(content), Image.open(io.BytesIO(content)))


def test_the_limit_needs_only_the_header():
    with pytest.raises(TooLargeError, match="9 x 6 pixels, over the limit of 53"):
        open_picture(encoded(COLOUR)[:60], 53)


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "BMP", "TIFF"]), st.integers(0), st.integers(0, 255))
def test_a_damaged_file_is_read_or_refused(kind, place, byte):
    content = bytearray(encoded(COLOUR, kind))
    content[place % len(content)] = byte
    with contextlib.suppress(InvalidInputError, TooLargeError):
        pixels = read(bytes(content))
        assert (pixels.dtype, pixels.shape[2:]) == (np.uint8, (3,))
