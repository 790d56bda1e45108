"""The op table as a whole: it is documented, and each entry is compared with Paddle."""

from itertools import product

import pytest

from scripts import list_operators
from service.formats.export import read_export, without_clutter
from service.formats.legacy import SPELLINGS
from service.ops.table import TABLE
from tests.ops import recorded
from tests.ops.drawing import FAMILIES, cases_of
from tests.ops.exporting import export_case

# No case can export these, and each has a test of its own.
TESTED_ELSEWHERE = {
    "sync_batch_norm",  # It has no CPU kernel: test_layer_edges.py.
    "assert",  # Paddle 2.6 prunes it from an export: test_spellings_of_1x.py.
    "pylayer",  # It needs paddle.jit.save: test_control_flow.py.
}


def operators_of(exported):
    return list(read_export(without_clutter(exported.files)).main.walk())


@pytest.fixture(scope="module")
def legacy_operators(tmp_path_factory):
    return [
        op
        for family in [*FAMILIES, "fluid"]
        for records in recorded.records_of(family).values()
        for record in records
        for op in operators_of(recorded.decode(record, tmp_path_factory.mktemp("record")))
    ]


def test_the_list_of_operators_is_current():
    page = list_operators.PAGE.read_text(encoding="utf-8")
    assert page == list_operators.page(), "run python -m scripts.list_operators"


def test_every_legacy_row_has_a_case(legacy_operators):
    reached = {op.spelling for op in legacy_operators}
    missing = SPELLINGS.keys() - reached - TESTED_ELSEWHERE
    assert not missing, " ".join(sorted(missing))


def test_every_lowering_has_a_case(legacy_operators, tmp_path):
    missing = TABLE.keys() - {op.name for op in legacy_operators} - TESTED_ELSEWHERE
    # Exporting is slow, so a family exports only until its own lowerings are all reached.
    for family in FAMILIES:
        own = {name for name in missing if TABLE[name].module.endswith(f".{family}")}
        cases = sorted(cases_of(family, "pir"), key=lambda case: len(case.formats))
        for seed, case in product(range(2), cases):
            if own.isdisjoint(missing):
                break
            exported = export_case(family, case, seed, tmp_path / f"{family}-{case.name}-{seed}")
            missing -= {op.name for op in operators_of(exported)}
    assert not missing, " ".join(sorted(missing))
