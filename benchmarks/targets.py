"""The workloads that have a target: throughput and latency beside every peer."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks import pages
from benchmarks.agreement import BF16_TOLERANCE, FLOAT32_TOLERANCE
from benchmarks.exports import Export
from benchmarks.field import MODEL, TensorField, paddleport, upload
from benchmarks.report import figure, print_table, progress, save
from benchmarks.results import OURS, OURS_INT8, Result, best_peer, ratio
from benchmarks.rivals import TENSOR_PEERS


@dataclass(frozen=True)
class Workload:
    model: str
    target: float
    binary: bool = True
    int8_target: float | None = None
    slow: bool = False  # Much of a window would pass in filling the queue.
    triton_batch: int = 0  # Batches slow the larger models down.


PAGE = "ocr-page"
WORKLOADS = {
    "deepfm-json": Workload("deepfm-pir", 3, binary=False, triton_batch=32),
    "mobilenet-json": Workload("mobilenetv3-small-pir", 2, binary=False),
    PAGE: Workload("ppocrv4_det", 2),
    "det": Workload("pub-ppocrv5-mobile-det-pir", 1.5, slow=True),
    "rec": Workload("pub-ppocrv5-mobile-rec-pir", 1.1),
    "mobilenet": Workload("mobilenetv3-small-pir", 1.1),
    "ssd": Workload("ssd-boxcoder-legacy", 1.1, slow=True),
    "picodet": Workload("picodet-s-legacy", 1.1),
    "resnet50": Workload("resnet50-pir", 0.95, int8_target=2, slow=True),
    "ernie-json": Workload("ernie3-medium-pir", 0.95, binary=False, int8_target=2, slow=True),
}


def run(options: Namespace, exports: dict[str, Export]) -> None:
    results = {}
    for name in options.workloads or WORKLOADS:
        progress(name)
        if name == PAGE:
            results[name] = pages.measure(options, exports)
        else:
            results[name] = measure(WORKLOADS[name], options, exports)
        save(options.json, results)
    header = ["Workload", "Paddleport, a second", "Best float32 peer", "Ratio", "Target"]
    print_table([*header, "OpenVINO bf16"], _summary(results))
    header = ["Workload", "Server", "A second", "Slowest and fastest round", "Ratio"]
    header += ["Alone p50 / p99, ms", "Loaded p50 / p99, ms", "Error", "Notes"]
    print_table(header, _details(results))
    tolerances = f"{FLOAT32_TOLERANCE}, in bf16 {BF16_TOLERANCE}, in int8 {options.max_error}"
    print(f"A tensor's error may be {tolerances}.")


def measure(
    workload: Workload, options: Namespace, exports: dict[str, Export]
) -> dict[str, Result]:
    export = exports[workload.model]
    with paddleport() as server, TensorField(export, binary=workload.binary) as field:
        with field.attempt(OURS):
            upload(server, MODEL, export.contents())
            field.add_ours(server, export.inputs())
        if not field.running:
            return field.results
        if workload.int8_target and OURS_INT8 in options.peers:
            field.add_int8(options.max_error)
        peers = [peer for peer in TENSOR_PEERS if peer in options.peers]
        field.add_tensor_peers(peers, options.environments, workload.triton_batch)
        field.fill_cores()
        for name, contender in field.each():
            with field.attempt(name) as result:
                contender.wrk(1, connections=8)  # To warm up.
                result.alone = contender.wrk(max(1, options.seconds * 2 // 3), connections=1)
        field.race(
            options.rounds, lambda each: each.under_load(options.seconds, slow=workload.slow)
        )
        return field.results


def _summary(workloads: dict[str, dict[str, Result]]) -> Iterator[list[str]]:
    for name, results in workloads.items():
        best = best_peer(results)
        peer = f"{_rate(results[best])}, {best}" if best else "-"
        bf16 = _rate(results.get("openvino-bf16", Result()))
        rows = [(OURS, name, WORKLOADS[name].target)]
        if OURS_INT8 in results:
            rows.append((OURS_INT8, f"{name}, int8", WORKLOADS[name].int8_target))
        for ours, label, target in rows:
            lead = figure(ratio(results, ours), "x")
            yield [label, _rate(results[ours]), peer, lead, f"{target}x", bf16]


def _details(workloads: dict[str, dict[str, Result]]) -> Iterator[list[str]]:
    for workload, results in workloads.items():
        for name, result in results.items():
            if not result.rounds:
                yield [workload, name, *"------", result.failure]
                continue
            rates = [timing.rate for timing in result.rounds]
            yield [
                *(workload, name, _rate(result), f"{figure(min(rates))} to {figure(max(rates))}"),
                figure(ratio(results, name), "x"),
                f"{figure(result.alone.p50)} / {figure(result.alone.p99)}",
                f"{figure(result.typical('p50'))} / {figure(result.typical('p99'))}",
                "-" if result.error is None else f"{result.error:.2g}",
                "; ".join(filter(None, (result.setup, result.remark))),
            ]


def _rate(result: Result) -> str:
    return figure(result.typical("rate") if result.rounds else None)
