"""Exporting a case.

Paddle's export of control flow now and then fails or crashes, as its objects happen to lie in
memory. So those cases export in a child, and get two more tries in new processes.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

from tests.ops.drawing import cases_of
from tests.reference import export

_TRACED = ("control_flow", "tensor_arrays")
_FORKS, _NEW = map(multiprocessing.get_context, ("forkserver", "spawn"))
_FORKS.set_forkserver_preload([__name__, *(f"tests.ops.cases.{family}" for family in _TRACED)])


def export_case(family, case, seed, folder):
    if family not in _TRACED:
        return export(*case.draw(seed), folder)
    for context in (_FORKS, _NEW):
        with suppress(Exception):
            return _in_a_child(context, family, case.name, seed, folder)
    return _in_a_child(_NEW, family, case.name, seed, folder)


def _in_a_child(context, *arguments):
    with ProcessPoolExecutor(1, context) as child:
        return child.submit(_export_by_name, *arguments).result()


def _export_by_name(family, name, seed, folder):
    [case] = [case for case in cases_of(family, "pir") if case.name == name]
    return export(*case.draw(seed), folder)
