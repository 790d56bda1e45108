"""Every case, in both formats. SEEDS=50 makes the long run; see scripts/export_legacy.py too."""

import os

import pytest

from tests.ops import recorded
from tests.ops.compare import assert_matches_paddle
from tests.ops.drawing import FAMILIES, cases_of
from tests.ops.exporting import export_case

SEEDS = range(int(os.environ.get("SEEDS", 2)))


def cases(file_format):
    return [
        pytest.param(family, case, id=f"{family}-{case.name}")
        for family in FAMILIES
        for case in cases_of(family, file_format)
    ]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("family", "case"), cases("pir"))
def test_pir(family, case, seed, tmp_path):
    assert_matches_paddle(export_case(family, case, seed, tmp_path), tmp_path)


@pytest.mark.parametrize(("family", "case"), cases("legacy"))
def test_legacy(family, case, tmp_path):
    records = recorded.records_of(family).get(case.name)
    assert records, f"run scripts/export_legacy.py {family}"
    for seed, record in enumerate(records):
        folder = tmp_path / f"seed{seed}"
        folder.mkdir()
        assert_matches_paddle(recorded.decode(record, folder), folder)
