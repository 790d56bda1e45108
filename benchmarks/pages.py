"""The OCR workload: rendered pages, from picture to text."""

import io
import random
from argparse import Namespace
from collections import Counter
from difflib import SequenceMatcher

from PIL import Image, ImageDraw, ImageFont

from benchmarks import wires
from benchmarks.exports import Export
from benchmarks.field import Field, contender_of, paddleport, upload
from benchmarks.load import CORES, Contender
from benchmarks.results import OURS, Result
from benchmarks.rivals import PAGE_PEERS, Rival, Setup
from benchmarks.wires import CannotRunError

_WORDS = """harbour council approved seven ferries between northern islands during winter while
engineers inspected cables under bridge Tuesday Lisbon Oslo museum opened gallery with paintings
from private collections rainfall reached 318 millimetres 1987 farmers expect early harvest of
barley and plums tickets cost 45 euros for adults library closes at noon""".split()
_PAGES = 8
_MARGIN = 90
_TOLERANCE = 0.05  # The share of characters that may be misread.


def render(seed: int) -> tuple[bytes, list[str]]:
    """A4 at 150 dpi as a JPEG: a heading, and paragraphs of ragged lines. And those lines."""
    chance = random.Random(7000 + seed)
    page = Image.new("RGB", (1240, 1754), (250, 248, 242))
    size, top, lines = chance.randint(22, 32), _MARGIN, []
    for number in range(chance.randint(18, 28)):
        font = ImageFont.load_default(size if number else 46)
        words = chance.sample(_WORDS, chance.randint(2, 11))
        while font.getlength(" ".join(words)) > page.width - 2 * _MARGIN:
            words.pop()
        lines.append(" ".join(words))
        ImageDraw.Draw(page).text((_MARGIN, top), lines[-1], (30, 30, 40), font)
        top += font.size * (2.4 if number % 6 == 0 else 1.5)
    file = io.BytesIO()
    page.save(file, "JPEG", quality=90)
    return file.getvalue(), lines


def measure(options: Namespace, exports: dict[str, Export]) -> dict[str, Result]:
    pictures, texts = zip(*map(render, range(_PAGES)), strict=True)
    with paddleport() as server, Field() as field:

        def judge(name: str, contender: Contender) -> float:
            read = [contender.answer(page) for page in range(_PAGES)]
            error, field.results[name].remark = _score(read, texts)
            if error > _TOLERANCE:
                raise CannotRunError(f"misreads {error:.0%} of the characters")
            return error

        def start(name: str) -> Rival:
            command = options.environments.command("rapidocr", "page_service.py", name)
            requests = [wires.picture_body(picture, wires.read_lines) for picture in pictures]
            return Rival(Setup("", command), requests, lambda peer: judge(name, peer))

        with field.attempt(OURS) as result:
            upload(server, "det", exports["ppocrv4_det"].contents(), {"task": "text_detection"})
            recognizer = exports["ppocrv4_rec"].contents("ppocr_keys_v1.txt")
            upload(server, "rec", recognizer, {"task": "text_recognition"})
            pipeline = {"type": "ocr", "detector": "det", "recognizer": "rec"}
            server.http.put("/pipelines/ocr", json=pipeline).raise_for_status()
            forms = [wires.picture_form("ocr", page, wires.read_lines) for page in pictures]
            ours = contender_of(server, *forms)
            result.error = judge(OURS, ours)
            ours.series(1, 2 * CORES)  # To warm up.
            field.running[OURS] = ours
        field.add_peers([peer for peer in PAGE_PEERS if peer in options.peers], start)
        field.fill_cores()
        for name, contender in field.each():
            with field.attempt(name) as result:
                result.alone = contender.series(3, connections=1)
        # 32 connections would hold more pages than a round has time to read.
        field.race(options.rounds, lambda contender: contender.series(2, 2 * CORES))
        return field.results


def _score(read: list[list[str]], texts: tuple[list[str], ...]) -> tuple[float, str]:
    """The share of characters that differ, spaces apart, and a count of the exact lines."""
    exact = unspaced = 0
    likeness = []
    for got, want in zip(read, texts, strict=True):
        exact += (Counter(got) & Counter(want)).total()
        got, want = ([line.replace(" ", "") for line in lines] for lines in (got, want))
        unspaced += (Counter(got) & Counter(want)).total()
        likeness.append(SequenceMatcher(None, "".join(got), "".join(want), autojunk=False).ratio())
    remark = f"{exact} of {sum(map(len, texts))} lines exact, {unspaced} but for spaces"
    return 1 - sum(likeness) / len(likeness), remark
