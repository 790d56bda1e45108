"""A contender's figures, and how they stand against the peers'."""

from dataclasses import dataclass, field
from statistics import median

from benchmarks.load import Timing

OURS, OURS_INT8 = "paddleport", "paddleport-int8"
REDUCED = (OURS_INT8, "openvino-bf16")


@dataclass
class Result:
    setup: str = ""
    error: float | None = None
    failure: str | None = None
    alone: Timing | None = None
    rounds: list[Timing] = field(default_factory=list)
    remark: str = ""

    def typical(self, figure: str) -> float:
        return median(getattr(timing, figure) for timing in self.rounds)


def best_peer(results: dict[str, Result]) -> str | None:
    """The float32 peer with the most throughput."""
    peers = [n for n, r in results.items() if n not in (OURS, *REDUCED) and r.rounds]
    return max(peers, key=lambda name: results[name].typical("rate"), default=None)


def ratio(results: dict[str, Result], name: str) -> float | None:
    best = best_peer(results)
    if not best or not results[name].rounds or not results[best].typical("rate"):
        return None
    return results[name].typical("rate") / results[best].typical("rate")
