"""Classifying picture files, small and large, beside OpenCV in front of each FastAPI peer."""

import io
import math
from argparse import Namespace

import numpy as np
from PIL import Image

from benchmarks import wires
from benchmarks.agreement import FLOAT32_TOLERANCE
from benchmarks.exports import Export, picture_like
from benchmarks.field import MODEL, Field, contender_of, paddleport, upload
from benchmarks.load import CORES, Contender
from benchmarks.report import print_ratios, save
from benchmarks.results import OURS, Result
from benchmarks.rivals import FASTAPI_PEERS, Rival, first_that_agrees, setups
from benchmarks.wires import CannotRunError

_CLASSIFIER = "pub-pplcnet-x1-0-doc-ori-pir"
_PHOTOS = [("JPEG", 320, 240), ("JPEG", 1280, 960), ("JPEG", 4000, 3000), ("PNG", 1920, 1080)]
_LARGE = 1_000_000  # Pixels. Such requests are too slow to be counted within a short window.


def run(options: Namespace, exports: dict[str, Export]) -> None:
    results = {}
    for kind, width, height in _PHOTOS:
        results[f"{kind}, {width} x {height}"] = measure(
            _photo(kind, width, height), width * height > _LARGE, exports[_CLASSIFIER], options
        )
        save(options.json, results)
    print_ratios("Picture", results)


def measure(photo: bytes, slow: bool, export: Export, options: Namespace) -> dict[str, Result]:
    def judge(peer: Contender) -> float:
        label, score = peer.answer()
        if label != best or not math.isclose(score, certainty, rel_tol=FLOAT32_TOLERANCE):
            raise CannotRunError("gives another class or score")
        return abs(score / certainty - 1)

    def start(name: str) -> Rival:
        candidates = setups(name, export, options.environments, script="photo_service.py")
        return first_that_agrees(candidates, [wires.picture_body(photo, wires.read_class)], judge)

    with paddleport() as server, Field() as field:
        with field.attempt(OURS) as result:
            upload(server, MODEL, export.contents())
            ours = contender_of(server, wires.picture_form(MODEL, photo, wires.read_class))
            best, certainty = ours.answer()
            result.remark = f"{len(photo) // 1000:,} kB"
            ours.series(4, 2 * CORES)  # To warm up.
            field.running[OURS] = ours
        # Paddle's environments have no OpenCV, and it is the slowest on this model.
        field.add_peers([peer for peer in FASTAPI_PEERS[1:] if peer in options.peers], start)
        field.fill_cores()
        field.race(options.rounds, lambda each: each.under_load(options.seconds, slow=slow))
        return field.results


def _photo(kind: str, width: int, height: int) -> bytes:
    """Drawn at a quarter of the size, so that it compresses about as well as a photograph."""
    planes = picture_like([3, height // 4, width // 4], np.random.default_rng(0))
    pixels = (128 + 40 * planes.transpose(1, 2, 0)).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).resize((width, height)).save(file := io.BytesIO(), kind)
    return file.getvalue()
