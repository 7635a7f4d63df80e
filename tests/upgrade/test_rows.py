"""The guard against lost rows lets data move, and nothing else."""

import pytest

from tests.upgrade.rows import lost_rows

FIRST, SECOND = {"id": 1, "stop": "A", "left_at": None}, {"id": 2, "stop": "B", "left_at": 2}
BEFORE = {"calls": [FIRST, SECOND], "others": []}


@pytest.mark.parametrize(
    "after",
    [
        pytest.param({"visits": [FIRST, SECOND]}, id="a renamed table"),
        pytest.param({"calls": [FIRST], "visits": [SECOND]}, id="a split table"),
        pytest.param({"calls": [FIRST, {"id": 2, "stop_id": "B", "departed_at": 2}]}, id="renamed columns"),
        pytest.param({"calls": [FIRST | {"left_at": 9, "riders": 3}, SECOND]}, id="a filled null and a new column"),
    ],
)
def test_rows_that_have_only_moved_or_grown_are_not_lost(after):
    assert lost_rows(BEFORE, after) == {}


@pytest.mark.parametrize(
    "after",
    [
        pytest.param({"calls": [FIRST]}, id="a deleted row"),
        pytest.param({"calls": [FIRST, SECOND | {"stop": ""}]}, id="a blanked value"),
        pytest.param({"calls": [FIRST, {"id": 2, "stop": "B"}]}, id="a dropped column whose value another has"),
        pytest.param({"calls": [FIRST], "others": [SECOND]}, id="a lookalike in another old table"),
    ],
)
def test_a_row_that_is_gone_or_altered_is_lost(after):
    assert lost_rows(BEFORE, after) == {"calls": [SECOND]}
