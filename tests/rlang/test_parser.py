import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyuima.errors import ExpressionError
from pyuima.rlang.parser import MAX_EXPRESSION_LENGTH, parse_expression, parse_script
from pyuima.rlang.tokens import MAX_NESTING
from pyuima.rlang.tree import Call, Function, String, walk


def prefix(node):
    if isinstance(node, Call):
        arguments = [f"{a.name + '=' if a.name else ''}{prefix(a.value) if a.value else '_'}" for a in node.arguments]
        return f"<{' '.join([prefix(node.function), *arguments])}>"
    if isinstance(node, Function):
        return f"<function {','.join(p.name for p in node.parameters)} {prefix(node.body)}>"
    return repr(node.value) if isinstance(node, String) else node.text


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("a - b - c", "<- <- a b> c>"),
        ("a^b**c", "<^ a <^ b c>>"),
        ("-a^-b*c", "<* <- <^ a <- b>>> c>"),
        ("-1:n", "<: <- 1> n>"),
        ("a*b %% c:d", "<* a <%% b <: c d>>>"),
        ("1 + !a == b", "<+ 1 <! <== a b>>>"),
        ("a | b & c", "<| a <& b c>>"),
        ("n^{1/3}", "<^ n <{ </ 1 3>>>"),
        ("a <- b = c", "<= <<- a b> c>"),
        ("1 ->> a", "<<<- a 1>"),
        ("a<-1", "<<- a 1>"),
        ("x |> f(2)", "<f x 2>"),
        ("x[[a[1]]][, 2]", "<[ <[[ x <[ a 1>> _ 2>"),
        ("pkg::f(a = , 'b' = 2)@s$t", "<$ <@ <<:: pkg f> a=_ b=2> s> t>"),
        ("function(x, y = 2)\n  if (x)\n    y else y + 1", "<function x,y <if x y <+ y 1>>>"),
        ("\\(x) x", "<function x x>"),
        ("{if (a) b\n# why\nelse c; d\n}", "<{ <if a b c> d>"),
        ("f(a\n+ b)", "<f <+ a b>>"),
        ("`a b` + .5e-3L", "<+ a b .5e-3L>"),
        (r"'a\tb\u00e9\x41'", r"'a\tbéA'"),
        (r'r"-(a\)"b)-"', repr('a\\)"b')),
    ],
)
def test_trees(text, tree):
    assert prefix(parse_expression(text)) == tree


def test_a_script_keeps_statements_comments_and_spans():
    text = "a <- 1 # one\nb\n-c; '#'"
    script = parse_script(text)
    assert [text[slice(*node.span)] for node in script.statements] == ["a <- 1", "b", "-c", "'#'"]
    assert [comment.text for comment in script.comments] == ["# one"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2x", "Unexpected 'x' (column 2):\n    2x\n     ^"),
        ("a +", "Unexpected end of text (column 4)"),
        ("a\nf(b", "This '(' is never closed (line 2, column 2)"),
        ("if (a) b\nelse c", "Unexpected 'else' (line 2, column 1)"),
        ("a < b < c", "Comparisons cannot be chained (column 7)"),
        ("'a", "This quote is never closed"),
        (r"'\q'", "Unknown escape"),
        ("function(1) 2", "parameters must be names"),
        ("a; b", "Expected one expression, found 2"),
        ("", "Expected one expression, found 0"),
        ("(" * 5000, f"more than {MAX_NESTING} levels"),
        ("-" * 5000 + "1", f"more than {MAX_NESTING} levels"),
        ("2^" * 5000 + "1", f"more than {MAX_NESTING} levels"),
        ("1" * (MAX_EXPRESSION_LENGTH + 1), "longer than"),
    ],
    ids=lambda value: value[:12],
)
def test_errors_point_at_the_spot(text, message):
    with pytest.raises(ExpressionError, match=re.escape(message)):
        parse_expression(text)


def test_a_long_sum_is_not_nesting():
    assert len(list(walk(parse_expression("+".join(["x"] * 3000))))) == 3000 + 2 * 2999


PIECES = [*"()[]{},;\n+-^=!:$'\"`#\\% x1", "[[", "]]", "<-", "if", "else", "for", "in", "function", "repeat", "%*%"]


@settings(max_examples=400)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join))
def test_any_text_gives_a_tree_or_a_located_error(text):
    try:
        spans = [part.span for node in parse_script(text).statements for part in walk(node)]
    except ExpressionError as error:
        assert re.search(r"column \d+\):\n.*\n +\^+$", str(error))  # noqa: PT017
    else:
        assert all(0 <= start < end <= len(text) for start, end in spans)
