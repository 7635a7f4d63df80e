import pytest

from feed.gtfs.normalizers import NORMALIZERS


@pytest.mark.parametrize(
    ("column", "written", "spelt"),
    [
        ("arrival_time", "8:00:00", "08:00:00"),
        ("arrival_time", "25:10", "25:10:00"),
        ("arrival_time", "06:10:05.250", "06:10:05"),
        ("arrival_time", "12:05:00 AM", "00:05:00"),
        ("arrival_time", "12:05 p.m.", "12:05:00"),
        ("arrival_time", "1:05:00 PM", "13:05:00"),
        ("start_date", "2027-1-31", "20270131"),
        ("stop_lon", "-84,08", "-84.08"),
        ("shape_dist_traveled", "1200,5", "1200.5"),
        ("price", "0,750", "0.750"),
        ("stop_sequence", "3.0", "3"),
    ],
)
def test_a_value_with_one_meaning_is_spelt_as_gtfs_spells_it(column, written, spelt):
    assert NORMALIZERS[column](written) == spelt


@pytest.mark.parametrize(
    ("column", "written"), [("start_date", "01/02/2027"), ("headway_secs", "1.000"), ("arrival_time", "8.30")]
)
def test_an_ambiguous_value_is_not_guessed_at(column, written):
    assert NORMALIZERS[column](written) == written


@pytest.mark.parametrize("written", ["1,200", "1,200.5", "1.200,5", "1 200,5"])
def test_a_comma_that_may_separate_thousands_is_reported(written):
    with pytest.raises(ValueError, match="is not a number such as"):
        NORMALIZERS["shape_dist_traveled"](written)
