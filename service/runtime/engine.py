"""The engine process. It holds the sessions, and runs a batch on each of its threads.

It decides nothing: what is loaded and what runs next is the server's business.
"""

import logging
import os
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Semaphore
from time import perf_counter, thread_time
from typing import Any

import numpy as np
import onnxruntime as ort

from service import logs, resources
from service.artifact import Tensors
from service.errors import PaddleportError, UnavailableError
from service.runtime.answering import answer_calls
from service.runtime.children import settle_in
from service.runtime.digest import best_classes
from service.runtime.frames import Message
from service.runtime.model import Model, default_options

# An ONNX model of one Identity node. The arena can be shrunk only as part of a run.
_IDENTITY = bytes.fromhex(
    "08083a2b0a100a017812017922084964656e746974791201675a090a017812040a020801"
    "62090a017912040a02080142021011"
)


class Engine:
    def __init__(self, memory: int, cores: int, provider: str) -> None:
        # One capped arena for all sessions: an arena each would keep each model's own peak.
        cpu = ort.OrtMemoryInfo(
            "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
        )
        ort.create_and_register_allocator(cpu, ort.OrtArenaCfg({"max_mem": memory}))
        self._provider = provider
        # Waiting for a core is no part of what a run costs, but waiting for an accelerator is.
        self._clock = thread_time if provider == "CPUExecutionProvider" else perf_counter
        self._models: dict[int, Model] = {}
        self._cores = cores
        self._turns: dict[int, Semaphore] = {}
        self._identity = ort.InferenceSession(_IDENTITY, _options(1), ["CPUExecutionProvider"])

    def greet(self) -> None:
        if self._provider not in ort.get_available_providers():
            raise UnavailableError(
                f"This onnxruntime has no {self._provider}. Set PADDLEPORT_EXECUTION_PROVIDER "
                f"to one of {', '.join(ort.get_available_providers())}."
            )

    def load(self, session: int, folder: str, threads: int) -> None:
        self._models[session] = Model(Path(folder), partial(_options, threads), self._provider)
        self._turns[session] = Semaphore(self._cores)
        resources.release_free_memory()

    def unload(self, session: int) -> None:
        del self._models[session], self._turns[session]
        self.trim()

    def run(self, feeds: list[Tensors], session: int, digest: str | None) -> Message:
        """The seconds spent waiting for a turn and running, and the outputs."""
        arrived = perf_counter()
        with self._turns[session]:
            waited, started = perf_counter() - arrived, self._clock()
            results = list(map(self._models[session].run, feeds))
            if digest is not None:
                results = [each | {digest: best_classes(each[digest])} for each in results]
            return (waited, self._clock() - started), results

    def trim(self) -> None:
        """Give the system back what the arena and malloc hold unused."""
        shrink = ort.RunOptions()
        shrink.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        self._identity.run(None, {"x": np.zeros(0, np.float32)}, shrink)
        resources.release_free_memory()

    def answer(self, header: Any, feeds: list[Tensors]) -> Message:
        command, *arguments = header
        try:
            if command == "run":
                return self.run(feeds, *arguments)
            getattr(self, command)(*arguments)
        except PaddleportError as error:
            return error.with_traceback(None), []
        except Exception as error:
            logs.log("engine_failed", logging.ERROR, error, command=command)
            message = f"onnxruntime could not {command} the model. The server's log has the cause."
            return UnavailableError(message, code="model_unavailable"), []
        return None, []


def _options(threads: int) -> ort.SessionOptions:
    options = default_options()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # It keeps a plan for every input size that it has seen.
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def main(memory: str, cores: str, provider: str, *descriptors: str) -> None:
    settle_in(oom_score=500)
    with suppress(AttributeError, OSError):  # Handing us a batch must not cost the server its core.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    logs.configure("info")
    answer_calls(descriptors, Engine(int(memory), int(cores), provider).answer)


if __name__ == "__main__":
    main(*sys.argv[1:])
