"""How people write numbers, dates and missing values. The patterns suit both Python's `re` and DuckDB's."""

import functools
import re

MISSING = frozenset(
    {"", ".", "..", "...", "-", "--", "\u2013", "\u2014", "?", "na", "n/a", "n.a.", "nd", "nan", "nat", "null", "none"}
    | {"<na>", "#n/a", "#na", "#n/a n/a", "#nv", "#value!", "#div/0!", "#num!", "#ref!"}
)
MINUS_SIGNS = "\u2212\u2013"
_SPACE = "[ \u00a0\u202f\u2009]"
_CURRENCY = "(?:[$€£¥₹]|USD|EUR|GBP|CHF|JPY)"
_SIGN = f"[-+{MINUS_SIGNS}]"


@functools.cache
def number_pattern(decimal: str) -> str:
    """A number with this decimal mark, perhaps with thousands marks, a currency, a per cent sign or brackets."""
    group = f"(?:[{',' if decimal == '.' else '.'}'\u2019]|{_SPACE})"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d\d)*(?:{group}\d\d\d)+)"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    amount = f"(?:{_CURRENCY}{_SPACE}?)?{digits}(?:{_SPACE}?(?:%|{_CURRENCY}))?"
    return rf"(?:{_CURRENCY}{_SPACE}*)?(?:{_SIGN}?{amount}|\({amount}\)|{digits}-)"


def is_number(cell: str) -> bool:
    return any(re.fullmatch(number_pattern(decimal), cell) for decimal in ".,")


_TIME_OF_DAY = r"(?:^|[ T_])(\d\d?:\d\d(:\d\d([.,]\d+)?)?)( ?[AaPp][Mm])?$"
#: A time of day, and then its offset from UTC.
ZONED = r"(:\d\d(?:[.,]\d+)?) ?(?:Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)$"
#: The orders of a date's fields.
ORDERS = {"day first": "dmy", "month first": "mdy", "year first": "ymd"}
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NAME_CODES = {
    name[:length]: code
    for names, codes in ((_MONTHS, ("%B", "%b")), (_WEEKDAYS, ("%A", "%a")))
    for name in names.split()
    for length, code in zip((None, 3), codes, strict=True)
}


def is_compact_date(cell: str) -> bool:
    return bool(re.fullmatch(r"(1[89]|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?", cell))


def is_time_of_day(cell: str) -> bool:
    return bool(re.match(_TIME_OF_DAY, cell))


def is_date(cell: str) -> bool:
    return bool(date_formats(re.sub(ZONED, r"\1", cell), "dmy"))


def date_formats(cell: str, order: str) -> list[str]:
    """The strptime formats of a date spelt like `cell`, or none if it is no date. `order` places its short fields.

    Programs leave out a midnight or a fraction of zero, so those forms follow the cell's own.
    """
    if not (clock := re.search(_TIME_OF_DAY, cell)):
        return [day] if (day := _day_format(cell, order)) else []
    day = _day_format(cell[: clock.start()], order)
    if clock.start() and not day:
        return []
    _, seconds, fraction, half = clock.groups()
    stem = day + cell[clock.start() : clock.start(1)] + ("%I:%M" if half else "%H:%M")
    tail = re.sub(r"\w+", "%p", half or "")
    fine = f":%S{fraction[0]}{'%n' if len(fraction) > 7 else '%f'}" if fraction else ":%S" if seconds else ""
    return [*(stem + ending + tail for ending in (fine, ":%S", "")), *([day.rstrip(",")] if day else [])]


def _day_format(text: str, order: str) -> str:
    if is_compact_date(text):
        return "%Y%m%d" if len(text) == 8 else "%Y%m"
    pieces = re.split(r"(\d+|[^\W\d]+)", text)
    fields = pieces[1::2]
    codes = [_NAME_CODES.get(field.lower(), "%Y" if re.fullmatch(r"\d{4}", field) else "") for field in fields]
    short = [k for k, field in enumerate(fields) if re.fullmatch(r"\d\d?", field)]
    month_named = bool({"%b", "%B"} & set(codes))
    wanted = [
        letter
        for letter in ("ymd" if codes[:1] == ["%Y"] else order)
        if not (letter == "y" and "%Y" in codes) and not (letter == "m" and month_named)
    ]
    if len(short) == len(wanted) - 1 and (month_named or "%Y" in codes):
        wanted.remove("d")
    if len(short) != len(wanted) or codes.count("") != len(short) or re.search("[^-/., ]", "".join(pieces[::2])):
        return ""
    for k, letter in zip(short, wanted, strict=True):
        codes[k] = f"%{letter}"
    pieces[1::2] = codes
    return "".join(pieces)
