"""Exporting a case. Paddle's tracer of Python control flow now and then crashes its process."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress

from tests.ops.drawing import cases_of
from tests.reference import export

_TRACED = ("control_flow", "tensor_arrays")
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, *(f"tests.ops.cases.{family}" for family in _TRACED)])


def export_case(family, case, seed, folder):
    if family not in _TRACED:
        return export(*case.draw(seed), folder)
    with suppress(BrokenProcessPool):
        return _in_a_child(family, case.name, seed, folder)
    return _in_a_child(family, case.name, seed, folder)


def _in_a_child(*arguments):
    with ProcessPoolExecutor(1, _FORKS) as child:
        return child.submit(_export_by_name, *arguments).result()


def _export_by_name(family, name, seed, folder):
    [case] = [case for case in cases_of(family, "pir") if case.name == name]
    return export(*case.draw(seed), folder)
