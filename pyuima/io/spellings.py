"""How people write numbers, dates, missing values and comments."""

import functools
import re
from typing import Literal

Kind = Literal["date", "time of day", "number", "text", "empty"]

MISSING = frozenset(
    {"", ".", "..", "...", "-", "--", "\u2013", "\u2014", "?", "na", "n/a", "n.a.", "nd", "nan", "nat", "null", "none"}
    | {"<na>", "#n/a", "#na", "#n/a n/a", "#nv", "#value!", "#div/0!", "#num!", "#ref!"}
)
#: A line that begins with # or %, and not with a spreadsheet's error value.
COMMENT = re.compile(r'(?im)^[ \t]*"?(?:%(?!\w)|#(?!(?:n/?a|nv)\b|[\w/]+!)).*')
#: What stands for a workbook's formula whose value was not saved.
UNSTORED = "#FORMULA!"
MINUS_SIGNS = "\u2212\u2013"
_SPACE = "[ \u00a0\u202f\u2009]"
_CURRENCY = "(?:[$€£¥₹]|USD|EUR|GBP|CHF|JPY)"
_SIGN = f"[-+{MINUS_SIGNS}]"


@functools.cache
def number_pattern(decimal: str) -> re.Pattern[str]:
    """A number with this decimal mark, perhaps with thousands marks, a currency, a per cent sign or brackets."""
    group = f"(?:[{',' if decimal == '.' else '.'}'\u2019]|{_SPACE})"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d\d)*(?:{group}\d\d\d)+)"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    amount = f"(?:{_CURRENCY}{_SPACE}?)?{digits}(?:{_SPACE}?(?:%|{_CURRENCY}))?"
    return re.compile(rf"(?:{_CURRENCY}{_SPACE}*)?(?:{_SIGN}?{amount}|\({amount}\)|{digits}-)|[-+]?(?i:inf|infinity)")


def is_number(cell: str) -> bool:
    return cell == UNSTORED or any(number_pattern(decimal).fullmatch(cell) for decimal in ".,")


TIME_OF_DAY = re.compile(
    r"(?:^|[ T_])(\d+:\d\d(:\d\d([.,]\d+)?)?)(\s?[AaPp][Mm])?(?P<zone> ?(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?))?$"
)
_TIME_NAME = re.compile(r"(?i)(t|times?|dates?|day|month|year|period|date.?time|time.?stamp)( ?[(\[].*)?")
_MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {name[:length]: k for k, name in enumerate(_MONTHS.split(), 1) for length in (None, 3)}
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NAME_CODES = {
    name[:length]: code
    for names, codes in ((_MONTHS, ("%B", "%b")), (_WEEKDAYS, ("%A", "%a")))
    for name in names.split()
    for length, code in zip((None, 3), codes, strict=True)
}


def is_compact_date(cell: str) -> bool:
    return bool(re.fullmatch(r"(1[89]|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?", cell))


def names_time(name: str) -> bool:
    return bool(_TIME_NAME.fullmatch(name))


def kind_of(cell: str) -> Kind:
    if not cell:
        return "empty"
    if is_number(cell):
        return "number"
    return "time of day" if TIME_OF_DAY.match(cell) else "date" if format_of(cell, "dmy") else "text"


def format_of(cell: str, order: str) -> str:
    """The strptime format of a date or a time of day, or "" if `cell` is neither. `order` places its short fields."""
    if not (clock := TIME_OF_DAY.search(cell)):
        return _day_format(cell, order)
    day = _day_format(cell[: clock.start()], order)
    if clock.start() and not day:
        return ""
    _, seconds, fraction, half, _ = clock.groups()
    time = ("%I:%M" if half else "%H:%M") + (":%S" if seconds else "") + (f"{fraction[0]}%f" if fraction else "")
    return day + cell[clock.start() : clock.start(1)] + time + re.sub(r"\w+", "%p", half or "")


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
    if (
        len(short) != len(wanted)
        or codes.count("") != len(short)
        or re.search("[^-/., ]" if month_named else "[^-/. ]", "".join(pieces[::2]))
    ):
        return ""
    for k, letter in zip(short, wanted, strict=True):
        codes[k] = f"%{letter}"
    pieces[1::2] = codes
    return "".join(pieces) if len({code.lower() for code in codes}) == len(codes) else ""
