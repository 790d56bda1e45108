"""Putting a running contender under load."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.wires import CannotRunError, Request
from service.settings import Settings

CORES = Settings().threads
CONNECTIONS = 32
HOST = "127.0.0.1"


@dataclass(frozen=True)
class Timing:
    """Requests a second, and latencies in milliseconds."""

    rate: float
    p50: float
    p99: float


@dataclass
class Contender:
    """A running server. Where it has several ports, each gets an equal share of the load."""

    pids: list[int]
    ports: list[int]
    requests: Sequence[Request]

    def answer(self, index: int = 0, worker: int = 0) -> Any:
        request = self.requests[index]
        try:
            with self._connect(worker) as connection:
                return request.read(*request.send(connection))
        except (OSError, HTTPException) as error:
            raise CannotRunError("crashes") from error
        except (KeyError, TypeError, ValueError) as error:
            raise CannotRunError("gives a malformed answer") from error

    def wrk(self, seconds: int, connections: int = CONNECTIONS) -> Timing:
        request = self.requests[0]
        command = ["wrk", f"-t{min(CORES, connections)}", f"-c{connections}", f"-d{seconds}s"]
        command += [f"-H{name}: {value}" for name, value in request.headers.items()]
        command += ["--timeout=30s", f"-s{Path(__file__).with_name('wrk.lua')}"]
        with tempfile.NamedTemporaryFile() as body:
            Path(body.name).write_bytes(request.body)
            env = os.environ | {"BODY": body.name, "PORTS": str(self.ports)}
            url = f"http://{HOST}:{self.ports[0]}{request.path}"
            output = subprocess.check_output([*command, url], env=env, text=True)
        self.drain()
        totals = json.loads(output.splitlines()[-1])
        if failed := totals.pop("failed"):
            raise CannotRunError(f"fails {failed} requests under load")
        return Timing(**totals)

    def series(self, each: int, connections: int) -> Timing:
        """Times a set number of requests, for those too slow to be counted within wrk's window."""

        def call(caller: int) -> list[float]:
            times = []
            with self._connect(caller) as connection:
                for turn in range(caller * each, (caller + 1) * each):
                    start = time.perf_counter()
                    self.requests[turn % len(self.requests)].send(connection)
                    times.append(time.perf_counter() - start)
            return times

        start = time.perf_counter()
        try:
            with ThreadPoolExecutor(connections) as pool:
                times = np.array(list(pool.map(call, range(connections))))
        except (OSError, HTTPException) as error:
            raise CannotRunError("crashes under load") from error
        rate = times.size / (time.perf_counter() - start)
        return Timing(rate, *np.percentile(times * 1e3, (50, 99)).tolist())

    def under_load(self, seconds: int, *, slow: bool) -> Timing:
        return self.series(seconds, CONNECTIONS) if slow else self.wrk(seconds)

    def drain(self) -> None:
        """Waits out the requests that wrk left behind, which would slow the next contender."""
        deadline = time.monotonic() + 300
        while time.monotonic() < deadline:
            before = self.cpu_seconds()
            time.sleep(0.15)
            if self.cpu_seconds() - before < 0.015:
                return
        raise CannotRunError("never comes to rest")

    def processes(self) -> list[psutil.Process]:
        roots = [psutil.Process(pid) for pid in self.pids]
        return [process for root in roots for process in (root, *root.children(recursive=True))]

    def cpu_seconds(self) -> float:
        total = 0.0
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total

    def _connect(self, caller: int) -> closing[HTTPConnection]:
        return closing(HTTPConnection(HOST, self.ports[caller % len(self.ports)], timeout=120))
