"""Every model, briefly, against the best FastAPI peer that can run it."""

from argparse import Namespace
from fnmatch import fnmatch

from benchmarks.exports import Export, Spec
from benchmarks.field import MODEL, TensorField, paddleport, upload
from benchmarks.load import CONNECTIONS, CORES, Contender, Timing
from benchmarks.report import figure, print_ratios, progress, save
from benchmarks.results import OURS, Result, ratio
from benchmarks.rivals import FASTAPI_PEERS
from tests.server import Server

_SEED = 41
_SLOW_MS = 5  # Beyond this, a short window counts too few requests, and leaves too many behind.


def run(options: Namespace, exports: dict[str, Export]) -> None:
    models = {}
    for name, export in exports.items():
        if any(fnmatch(name, pattern) for pattern in options.patterns or "*"):
            with paddleport() as server:
                models[name] = measure(server, export, options)
            progress(f"{name}: {figure(ratio(models[name], OURS), 'x')}")
            save(options.json, models)
    print_ratios("Model", dict(sorted(models.items(), key=lambda m: ratio(m[1], OURS) or 0)))


def measure(server: Server, export: Export, options: Namespace) -> dict[str, Result]:
    with TensorField(export, binary=options.wire == "binary") as field:
        with field.attempt(OURS) as result:
            description = upload(server, MODEL, export.contents())
            feed = export.inputs(_SEED, _other_sizes(export, description))
            result.remark = "x".join(map(str, max(feed.values(), key=lambda a: a.size).shape))
            field.add_ours(server, feed)
        if not field.running:
            return field.results
        peers = [peer for peer in FASTAPI_PEERS if peer in options.peers]
        field.add_tensor_peers(peers, options.environments)
        pace = _keep_quickest_peer(field)
        field.fill_cores()

        def load(contender: Contender, seconds: int = options.seconds) -> Timing:
            if pace < _SLOW_MS:
                return contender.wrk(seconds, CONNECTIONS)
            turns = max(1, round(seconds * 1e3 / pace))
            depth = max(1, min(turns // 3, CONNECTIONS // CORES))
            return contender.series(round(turns / depth), depth * CORES)

        with field.attempt(OURS):
            # Paddleport opens its one-thread session, and picks a batch size, once it sees load.
            ours = field.running[OURS]
            ours.series(max(1, min(20, int(100 / pace))), CORES if pace > 100 else 4 * CORES)
            ours.drain()
        field.race(options.rounds, load)
        return field.results


def _keep_quickest_peer(field: TensorField) -> float:
    """The peers share their HTTP code, so lone requests rank them. Gives the best time, in ms."""
    for name, contender in field.each():
        with field.attempt(name) as result:
            result.alone = contender.series(1, connections=1)
            if result.alone.p50 < 100:
                result.alone = contender.series(min(50, int(250 / result.alone.p50)), 1)
    paces = {name: field.results[name].alone.p50 for name in field.running}
    peers = sorted(paces.keys() - {OURS}, key=paces.__getitem__)
    for name in peers[1:]:
        field.running.pop(name).close()
    return paces[peers[0]] if peers else paces.get(OURS, 1)


def _other_sizes(export: Export, description: Spec) -> dict[str, list[int]]:
    """Pictures and token sequences of free size get another than the one that people profile."""
    specs = export.case.get("bench_inputs", {})
    tokens = all(s["fill"] == "integers" and s["shape"][0] == 1 for s in specs.values())
    shapes = {}
    for tensor in description["inputs"]:
        if (spec := specs.get(tensor["name"])) and (tokens or spec["fill"] == "image"):
            step = 1 if tokens else 32
            shapes[tensor["name"]] = [
                size * 3 // 4 // step * step if declared == -1 and size > 4 * step else size
                for size, declared in zip(spec["shape"], tensor["shape"], strict=True)
            ]
    return shapes
