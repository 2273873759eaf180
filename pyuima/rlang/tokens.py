"""R text as tokens, and errors that point at a place in the text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pyuima.errors import ExpressionError
from pyuima.rlang.tree import Span

#: The deepest nesting of brackets, calls and operators. The terms of a sum or product count as one level.
MAX_NESTING = 150

TOKEN = r"""(?sx) [^\S\n]* (?:
      (?P<NUMBER>  0[xX][0-9a-fA-F]+L? | (?:[0-9]+\.?[0-9]*|\.[0-9]+) (?:[eE][-+]?[0-9]+)? [Li]? )
    | (?P<STRING>  "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+'
                   | [rR](?P<quote>["'])(?P<dashes>-*) (?:\(.*?\)|\[.*?\]|\{.*?\}) (?P=dashes)(?P=quote) )
    | (?P<NAME>    (?![rR]["']) (?:[^\W\d_]|\.)[\w.]* | `[^`]+` )
    | (?P<COMMENT> \#[^\n]* )
    | (?P<MEMBER>  :::? | [$@] )
    | (?P<INFIX>   <<- | ->> | <- | -> | := | [<>=!]= | \*\* | && | \|[|>] | %[^%\n]*% | [*/^<>&|:] )
    | (?P<INDEX>   \[\[? )
    | (?P<OTHER>   . | \Z ) )"""

KINDS = {
    **{word: word.upper() for word in ("if", "while", "for", "repeat", "function")},
    **dict.fromkeys("+-~?", "SIGN"),
    "else": "_ELSE",
    "in": "_IN",
    "\\": "FUNCTION",
    "!": "NOT",
    "=": "EQUALS",
    ",": "_COMMA",
    "(": "LEFT",
    ")": "RIGHT",
    "{": "BRACE",
    "}": "UNBRACE",
    "]": "UNINDEX",
    ";": "_END",
    "\n": "_END",
    "": "$END",
}
CLOSERS = {"(": ")", "{": "}", "[": "]", "[[": "]"}
HEADERS = ("IF", "WHILE", "FOR", "FUNCTION")
OPERAND_ENDS = ("NUMBER", "STRING", "NAME", "RIGHT", "UNBRACE", "UNINDEX")
ESCAPE = r"(?s)\\(?:([0-7]{1,3})|(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[uU]\{[0-9a-fA-F]+\})|(.))"
ESCAPED = dict(zip("ntrabfv\\'\"` \n", "\n\t\r\a\b\f\v\\'\"` \n", strict=True))


class Token(NamedTuple):
    type: str
    text: str
    span: Span


def line_number(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def located_error(text: str, span: Span, message: str) -> ExpressionError:
    """An error that gives the line and column of `span`, quotes the text there and marks it with carets."""
    start, end = span
    line_start = text.rfind("\n", 0, start) + 1
    column = start - line_start
    place = f"line {line_number(text, start)}, column {column + 1}" if "\n" in text else f"column {column + 1}"
    shown_from = max(line_start, start - 60)
    excerpt = text[shown_from : start + 60].partition("\n")[0]
    excerpt = "".join(character if character.isprintable() else " " for character in excerpt)
    indent = start - shown_from
    carets = "^" * max(1, min(end - start, len(excerpt) - indent))
    return ExpressionError(f"{message.removesuffix('.')} ({place}):\n    {excerpt}\n    {' ' * indent}{carets}")


def too_deep(text: str, span: Span) -> ExpressionError:
    return located_error(text, span, f"The text is nested more than {MAX_NESTING} levels deep")


def string_value(text: str, span: Span) -> str:
    """The value of the string literal at `span`."""
    literal = text[span[0] : span[1]]
    if literal[0] in "rR":
        return literal[2:-1].strip("-")[1:-1]

    def unescape(match: re.Match[str]) -> str:
        octal, hexadecimal, letter = match.groups()
        if letter in ESCAPED:
            return ESCAPED[letter]
        code = int(octal, 8) if octal else int(hexadecimal[1:].strip("{}"), 16) if hexadecimal else 0
        if not 0 < code <= 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            raise located_error(text, (span[0] + 1 + match.start(), span[0] + 1 + match.end()), "Unknown escape")
        return chr(code)

    return re.sub(ESCAPE, unescape, literal[1:-1])


def scan(text: str) -> Iterator[Token]:
    """Every token, comment and line break, and then `$END`."""
    for match in re.finditer(TOKEN, text):
        group = str(match.lastgroup)
        token = Token(KINDS.get(match[group], group), match[group], match.span(group))
        if token.type == "OTHER":
            problem = "This quote is never closed" if token.text in "\"'`" else f"Unexpected {token.text!r}"
            raise located_error(text, token.span, problem)
        yield token
        if token.type == "$END":
            return


def tokens(text: str) -> Iterator[Token]:
    """The tokens and comments of `text`, with `]]` as one token and only the line breaks that end a statement."""
    brackets: list[tuple[Token, bool]] = []  # each open bracket, and whether it opens a header such as `if (...)`
    previous, complete, line_break = "", False, None
    scanned = scan(text)
    for token in scanned:
        if token.type == "COMMENT":
            yield token
            continue
        if token.text == "\n":
            if complete and (not brackets or brackets[-1][0].text == "{"):
                line_break = token
            continue
        if line_break and not (token.type == "_ELSE" and brackets):
            yield line_break
        complete, line_break = token.type in OPERAND_ENDS, None
        if token.text in CLOSERS:
            brackets.append((token, previous in HEADERS))
            if len(brackets) > MAX_NESTING:
                raise too_deep(text, token.span)
        elif brackets and token.text in (*CLOSERS.values(), ""):
            opener, is_header = brackets.pop()
            if opener.text == "[[" and token.text == "]":
                token = next(scanned)
            if token.text != CLOSERS[opener.text]:
                raise located_error(text, opener.span, f"This {opener.text!r} is never closed")
            complete = not is_header
        previous = token.type
        yield token
