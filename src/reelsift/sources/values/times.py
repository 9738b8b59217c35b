"""Times, however spelt, as epoch seconds. What cannot be read stays as it was written."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, timedelta
from functools import cached_property, lru_cache

import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from reelsift.errors import InvalidDataError
from reelsift.sources.values.spelling import NOTHING, trimmed, unless_blank

NUMBER = r"^-?\d{1,19}([.,]\d*)?([eE]\+?\d)?$|^\d([.,]\d*)?[eE]\+?[01]\d$"
COMPACT_DATE = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)([0-2]\d[0-5]\d(?:\d\d)?)?$"
SHORT_DATE = r"^(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<third>\d{4}|\d\d)"
ORDERS = {"day_first": (3, 2, 1), "month_first": (3, 1, 2), "year_first": (1, 2, 3)}  # of y, m, d
GRACE = timedelta(days=2)
MINUTES_AND_SECONDS = r":(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d)(?:[.,]\d+)?)?"
SPREADSHEET_DAYS = (25_569, 73_051)  # 1970 and 2100, as spreadsheets count days
ZONE_HOURS = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}


class Clock:
    """Reads the times of one source as epoch seconds. Times without a zone are taken as UTC."""

    def __init__(
        self, column: Callable[[], Iterable[pa.Array]], date_order: str | None, remedy: str
    ) -> None:
        """`column` reads all the times afresh, for what one value alone cannot settle."""
        self._column, self._date_order, self._remedy = column, date_order, remedy

    def seconds(self, values: pa.Array) -> pa.Array:
        if _are_epoch_seconds(values):
            return values
        values = trimmed(values).combine_chunks()
        values = unless_blank(values)
        for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                return pc.divide(values.cast(iso).cast(pa.int64()), 10**6).cast(pa.string())
        numbers = _numbers_among(values)
        dates = self._dates(pc.if_else(numbers.is_null(), values, NOTHING))
        return pc.coalesce(pc.coalesce(self._numbers(numbers), dates).cast(pa.string()), values)

    def _numbers(self, numbers: pa.Array) -> pa.Array:
        is_day = _may_be_days(numbers)
        if pc.any(is_day).as_py() and self._counts_days:
            seconds = pc.round(pc.multiply(pc.subtract(numbers, SPREADSHEET_DAYS[0]), 86_400))
            numbers = pc.if_else(is_day, seconds, numbers)
        for _ in ("milli", "micro", "nano"):  # 1e11 seconds would be the year 5138
            numbers = pc.if_else(pc.less(pc.abs(numbers), 1e11), numbers, pc.divide(numbers, 1000))
        return pc.floor(numbers).cast(pa.int64(), safe=False)

    def _dates(self, values: pa.Array) -> pa.Array:
        """dateutil is slow, so it reads each distinct hour once, and the rest is added on."""
        values = pc.replace_substring_regex(values, COMPACT_DATE, r"\1-\2-\3T\4")
        hours = pc.replace_substring_regex(values, MINUTES_AND_SECONDS, ":00", max_replacements=1)
        distinct = hours.dictionary_encode()
        starts = [_parse(self._year_first(hour)) for hour in distinct.dictionary.to_pylist()]
        seconds = pa.array(starts, pa.int64()).take(distinct.indices)
        clock = pc.extract_regex(values, MINUTES_AND_SECONDS)
        for unit, length in (("minutes", 60), ("seconds", 1)):
            count = pc.utf8_lpad(pc.struct_field(clock, unit), 1, "0").cast(pa.int64())
            seconds = pc.add(seconds, pc.multiply(count.fill_null(0), length))
        return seconds

    def _year_first(self, text: str) -> str:
        """dateutil would swap the day and the month of any one date to make it fit."""
        if not (short := re.match(SHORT_DATE, text)):
            return re.sub(r"(?<=\d)T$", "", text)
        day = _readings(short).get(self._order)
        return f"{day}{text[short.end() :]}" if day else ""

    @cached_property
    def _counts_days(self) -> bool:
        """Every number must fit, but for the 0 or -1 that stands for an unknown time."""
        blocks = (_numbers_among(trimmed(values)) for values in self._column())
        misfits = (pc.and_not(pc.greater(block, 0), _may_be_days(block)) for block in blocks)
        return not any(pc.any(misfit).as_py() for misfit in misfits)

    @cached_property
    def _order(self) -> str:
        """Each date rules out the orders in which it would be no date."""
        if self._date_order:
            return self._date_order
        orders, doubts = set(ORDERS), {}
        for values in self._column():
            starts = pc.unique(pc.utf8_slice_codeunits(trimmed(values), 0, 10)).drop_null()
            for short in filter(None, (re.match(SHORT_DATE, text) for text in starts.to_pylist())):
                readings = doubts[short[0]] = _readings(short)
                # Read as a year, the 31st lies in the future.
                past = {order for order, day in readings.items() if day <= date.today() + GRACE}
                is_short_year = len(short["third"]) == 2
                orders = (is_short_year and orders & past) or orders & readings.keys() or orders
                if len(orders) == 1:
                    return orders.pop()
        for example, readings in doubts.items():
            if len({readings[order] for order in orders if order in readings}) > 1:
                choices = " or ".join(order for order in ORDERS if order in orders)
                raise InvalidDataError(
                    f"Dates such as {example} could be {choices.replace('_', ' ')}. "
                    + self._remedy.format(choices=choices)
                )
        return min(orders)


def _readings(short: re.Match) -> dict[str, date]:
    """The day that a date such as 01/02/03 is in each order, where it is one."""
    readings = {}
    for order, places in ORDERS.items():
        year, month, day = (int(short[place]) for place in places)
        with suppress(ValueError):
            if len(short[places[0]]) > 1:
                readings[order] = date(
                    year + (0 if year > 99 else 1900 if year >= 70 else 2000), month, day
                )
    return readings


def _numbers_among(values: pa.Array) -> pa.Array:
    is_number = pc.and_not(
        pc.match_substring_regex(values, NUMBER), pc.match_substring_regex(values, COMPACT_DATE)
    )
    return pc.replace_substring(pc.if_else(is_number, values, NOTHING), ",", ".").cast(pa.float64())


def _may_be_days(numbers: pa.Array) -> pa.Array:
    return pc.and_(pc.greater(numbers, SPREADSHEET_DAYS[0]), pc.less(numbers, SPREADSHEET_DAYS[1]))


def _are_epoch_seconds(values: pa.Array) -> bool:
    if values.null_count == len(values):
        return True
    lengths = pc.min_max(pc.binary_length(values)).as_py()
    return (
        9 <= lengths["min"] <= lengths["max"] <= 10 and pc.all(pc.ascii_is_decimal(values)).as_py()
    )


@lru_cache(maxsize=1 << 18)
def _parse(text: str) -> int | None:
    """Epoch seconds, or None unless the text gives a year, a month and a day."""
    text = re.sub(r"(GMT|UTC)(?=[-+])|\(.*\)$", "", text)  # dateutil reads GMT+1 as -01:00
    if not re.search(r"\d{4}\W+\w+\W+\d|\w\W+\w+\W+\d{4}|\d\W[^\W\d]{3,}\W\d\d", text):
        return None
    try:
        moment = parser.parse(text, tzinfos=_zone)
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    except ValueError, OverflowError, KeyError:
        return None


def _zone(name: str | None, offset: int | None) -> int | None:
    return ZONE_HOURS[name] * 3600 if name and offset is None else offset
