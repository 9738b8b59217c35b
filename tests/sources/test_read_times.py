from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reelsift.errors import InvalidDataError

MOMENT = str(int(datetime(2024, 1, 31, 14, 5, 9, tzinfo=UTC).timestamp()))
MIDNIGHT = str(int(datetime(2024, 1, 31, tzinfo=UTC).timestamp()))


@pytest.fixture(scope="session")
def read(load_ratings):
    def read(*times, **settings):
        rows = "".join(f"1\t2\t3\t{time}\n" for time in times)
        return load_ratings(f"user\titem\trating\tdate\n{rows}", **settings).column("timestamp")

    return read


WITH_A_CLOCK = [
    MOMENT,
    f"{MOMENT}.75",
    f"{MOMENT}123",
    f"{MOMENT}123456",
    f"{MOMENT}123456789",
    "1.706709909E+09",
    "20240131140509",
    "2024-01-31T14:05:09Z",
    "2024-01-31 14:05:09.123",
    "2024-01-31 14:05:09 UTC",
    "2024-01-31 19:35:09+05:30",
    "2024-01-31 09:05:09.5-05",
    "2024/01/31 14:05:09",
    "31.01.2024 14:05:09",
    "1/31/24 2:05:09 PM",
    "Jan 31, 2024 9:05:09 AM EST",
    "Wed, 31 Jan 2024 15:05:09 +0100",
    "Wed Jan 31 14:05:09 UTC 2024",
    "Wed Jan 31 2024 15:05:09 GMT+0100 (Central European Standard Time)",
]


@pytest.mark.parametrize("time", WITH_A_CLOCK)
def test_times(read, time):
    assert read(time) == [MOMENT]


def test_spellings_may_be_mixed(read):
    times = [time for time in WITH_A_CLOCK if time != "1/31/24 2:05:09 PM"]

    assert read(*times, "", "NULL") == [MOMENT] * len(times) + [None, None]


@pytest.mark.parametrize(
    "day", ["2024-01-31", "20240131", "31/01/2024", "31-Jan-24", "January 31, 2024", "45322"]
)
def test_days(read, day):
    assert read(day) == [MIDNIGHT]


@pytest.mark.parametrize(
    "time", ["soon", "May", "14:05", "Jan 2024", "2024-02-30", "2024-13-01", "2024-01-31 14:05 XYZ"]
)
def test_what_is_no_time_stays_as_written(read, time):
    assert read(MOMENT, time) == [MOMENT, time]


def test_ambiguous_dates_name_the_setting(read):
    with pytest.raises(InvalidDataError, match=r"01/02/2024 .*date_order"):
        read("01/01/2024", "01/02/2024")

    assert read("01/02/2024", date_order="day_first") == read("2024-02-01")
    assert read("01/02/2024", date_order="month_first") == read("2024-01-02")


def test_two_digit_years_are_told_by_the_other_dates_or_asked_about(read):
    assert read("24-01-15", "24-01-31")[0] == read("2024-01-15")[0]
    assert read("24-01-15", "31-01-15")[0] == read("2015-01-24")[0]
    assert read("24-01-15", date_order="year_first") == read("2024-01-15")
    with pytest.raises(InvalidDataError, match=r"24-01-15 .*day_first or year_first"):
        read("24-01-15")


@pytest.mark.parametrize(
    ("name", "value", "time"),
    [
        ("event_ts", MOMENT, MOMENT),
        ("seenAt", MOMENT, MOMENT),
        ("zeitpunkt", "2024-01-31", MIDNIGHT),
        ("order_no", MOMENT, None),
        ("signup_date", "2024-01-31", None),
    ],
)
def test_times_under_other_names_are_used_or_warned_of(load_ratings, name, value, time):
    result = load_ratings(f"user,item,rating,{name}\n1,2,3,{value}\n")

    assert result.column("timestamp") == [time]
    assert time or f"did not use the column(s) {name!r}" in result.loaded.warnings[0]


def test_one_late_date_settles_the_order_of_all(read, small_blocks):
    assert read(*["01/02/2024"] * 100, "31/01/2024")[0] == read("2024-02-01")[0]


def test_a_date_against_the_order_is_not_swapped_to_fit(read):
    assert read("31/01/2024", "01/31/2024") == [MIDNIGHT, "01/31/2024"]


@given(
    st.lists(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(
        ["%d/%m/%Y %H:%M:%S", "%d.%m.%y %I:%M:%S %p", "%d %b %Y, %H:%M:%S.%f", "%FT%T"]
    ),
)
def test_any_moment_survives_being_spelt(read, moments, pattern):
    expected = [str(int(moment.replace(tzinfo=UTC).timestamp() // 1)) for moment in moments]

    assert read(*(m.strftime(pattern) for m in moments), date_order="day_first") == expected


def test_the_whole_column_decides_whether_numbers_are_days(read, small_blocks):
    counts = [str(count) for count in range(1000, 100_000, 500)]

    assert read(*counts) == counts
    assert read(*["45322"] * 100, "0") == [MIDNIGHT] * 100 + ["0"]


def test_twelve_digits_may_be_a_date_to_the_minute(read):
    assert read("202401311405", "964982703000") == [str(int(MOMENT) - 9), "964982703"]
