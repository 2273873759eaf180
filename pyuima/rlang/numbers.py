"""Numbers as text: R's format, and what users type."""

import math
from collections.abc import Iterable


def format_numbers(values: Iterable[float], digits: int = 7) -> list[str]:
    """Format numbers alike, as R prints a vector or a column.

    All get the fewest decimals that show each to `digits` significant digits, in scientific notation if that is
    narrower.
    """
    numbers = [float(value) + 0.0 for value in values]
    finite = [number for number in numbers if math.isfinite(number)]
    shapes = [_significant_digits_and_exponent(number, digits) for number in finite] or [(1, 0)]
    fixed = f".{max(0, *(count - exponent - 1 for count, exponent in shapes))}f"
    scientific = f".{max(count for count, _ in shapes) - 1}e"
    style = min(fixed, scientific, key=lambda style: max((len(format(x, style)) for x in finite), default=0))
    special = {"nan": "NaN", "inf": "Inf", "-inf": "-Inf"}
    return [special.get(text := format(number, style), text) for number in numbers]


def format_number(value: float, digits: int = 7) -> str:
    return format_numbers([value], digits)[0]


def read_number(text: str) -> float:
    """A decimal, or a fraction such as 1/252. Any other text is NaN."""
    numerator, slash, denominator = text.partition("/")
    try:
        return float(numerator) / float(denominator if slash else 1)
    except (ValueError, ZeroDivisionError):
        return math.nan


def _significant_digits_and_exponent(number: float, digits: int) -> tuple[int, int]:
    mantissa, exponent = f"{abs(number):.{digits - 1}e}".split("e")
    return max(1, len(mantissa.replace(".", "").rstrip("0"))), int(exponent)
