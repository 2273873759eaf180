"""R text to a syntax tree. One parser serves coefficients, priors and whole scripts, and nothing is run."""

from pyuima.rlang.tokens import MAX_NESTING, Token, located_error, string_value, tokens, too_deep
from pyuima.rlang.tree import (
    Argument,
    Call,
    Comment,
    Function,
    Name,
    Node,
    Number,
    Script,
    Span,
    String,
    call,
    callee,
    children,
)

__all__ = ["located_error", "parse_expression", "parse_script"]

MAX_EXPRESSION_LENGTH = 100_000
MAX_SCRIPT_LENGTH = 2_000_000

#: R's operators from the loosest to the tightest. `%%` stands for every `%name%`, and `u` marks a prefix.
LEVELS = "? u?; =; <- <<- :=; -> ->>; ~ u~; | ||; & &&; u!; == != < > <= >=; + -; * /; %% |>; :; u+ u-; ^ **"
PRECEDENCE = {operator: rank for rank, level in enumerate(LEVELS.split(";")) for operator in level.split()}
RIGHT_TO_LEFT = {PRECEDENCE[operator] for operator in ("=", "<-", "^")}
CHAINS = ("+", "-", "*", "/")
STATEMENT_ENDS, ARGUMENT_ENDS = ("SEPARATOR", "UNBRACE", "END"), ("COMMA", "RIGHT", "UNINDEX")


def parse_expression(text: str) -> Node:
    """The tree of exactly one R expression."""
    statements = parse(text, MAX_EXPRESSION_LENGTH).statements
    if len(statements) != 1:
        span = statements[1].span if statements else (0, 0)
        raise located_error(text, span, f"Expected one expression, found {len(statements)}")
    return statements[0]


def parse_script(text: str) -> Script:
    """The statements and comments of an R script."""
    return parse(text, MAX_SCRIPT_LENGTH)


def parse(text: str, max_length: int) -> Script:
    if len(text) > max_length:
        raise located_error(text, (max_length, max_length), f"The text is longer than {max_length:,} characters")
    reader = Reader(text)
    statements = reader.statements(0)
    reader.take("END")
    check_nesting(text, statements)
    return Script(statements, tuple(reader.comments))


def check_nesting(text: str, statements: tuple[Node, ...]) -> None:
    waiting = [(statement, 0) for statement in statements]
    while waiting:
        node, depth = waiting.pop()
        if depth > MAX_NESTING:
            raise too_deep(text, node.span)
        parts = children(node)
        if len(parts) == 3 and callee(node) in CHAINS:
            waiting.append((parts.pop(1), depth))
        waiting.extend((part, depth + 1) for part in parts if isinstance(part, (Call, Function)))


def extent(first: Node | Token, last: Node | Token) -> Span:
    return first.span[0], last.span[1]


def operation(operator: Token, left: Node, right: Node) -> Call:
    """A binary operation, with R's synonyms (`**`, `->`, `|>`) in their plain form."""
    span = extent(left, right)
    if operator.text == "|>" and isinstance(right, Call):
        return Call(right.function, (Argument(None, left), *right.arguments), span=span)
    if operator.text in ("->", "->>"):
        return call(operator.text.replace(">", "<")[::-1], right, left, span=span)
    name = Name("^" if operator.text == "**" else operator.text, span=operator.span)
    return Call(name, (Argument(None, left), Argument(None, right)), span=span)


class Reader:
    """Recursive descent, with operators ranked by precedence climbing. `depth` is that of the node being read.

    A parser generator would take longer to build its tables, in every process, than a first fit takes.
    """

    def __init__(self, text: str) -> None:
        self.text, self._tokens, self.comments = text, tokens(text), list[Comment]()
        self.token = self._following()

    def _following(self) -> Token:
        for token in self._tokens:
            if token.type != "COMMENT":
                return token._replace(text=string_value(self.text, token.span)) if token.type == "STRING" else token
            self.comments.append(Comment(token.text.rstrip(), span=token.span))
        return self.token

    def accept(self, *kinds: str) -> Token | None:
        """The next token, which is then passed, if it is of one of these kinds."""
        if (token := self.token).type not in kinds:
            return None
        self.token = self._following()
        return token

    def take(self, *kinds: str) -> Token:
        if token := self.accept(*kinds):
            return token
        found = repr(self.text[slice(*self.token.span)][:30]) if self.token.type != "END" else "end of text"
        raise located_error(self.text, self.token.span, f"Unexpected {found}")

    def statements(self, depth: int) -> tuple[Node, ...]:
        found = []
        while True:
            if self.token.type not in STATEMENT_ENDS:
                found.append(self.expression(depth))
            if not self.accept("SEPARATOR"):
                return tuple(found)

    def expression(self, depth: int, loosest: int = 0, left: Node | None = None) -> Node:
        """Operands, from `left` if it is read already, joined by operators of the rank `loosest` or tighter."""
        left, previous = left or self.operand(depth), None
        while (operator := self.token).type in ("INFIX", "SIGN", "EQUALS"):
            if (rank := PRECEDENCE.get(operator.text, PRECEDENCE["%%"])) < loosest:
                break
            if rank == previous == PRECEDENCE["=="]:
                raise located_error(self.text, operator.span, "Comparisons cannot be chained")
            self.take(operator.type)
            right = self.expression(depth + 1, rank if rank in RIGHT_TO_LEFT else rank + 1)
            left, previous = operation(operator, left, right), rank
        return left

    def operand(self, depth: int) -> Node:
        if depth > MAX_NESTING + 1:
            raise too_deep(self.text, self.token.span)
        if prefix := self.accept("SIGN", "NOT"):
            right = self.expression(depth + 1, PRECEDENCE["u" + prefix.text] + 1)
            return call(prefix.text, right, span=extent(prefix, right))
        if keyword := self.accept("IF", "WHILE", "FOR", "REPEAT", "FUNCTION"):
            return (self.function if keyword.type == "FUNCTION" else self.control)(keyword, depth + 1)
        node: Node
        if first := self.accept("LEFT"):
            node = call("(", self.expression(depth + 1), span=extent(first, self.take("RIGHT")))
        elif first := self.accept("BRACE"):
            node = call("{", *self.statements(depth + 1), span=extent(first, self.take("UNBRACE")))
        else:
            node = Number(first.text, span=first.span) if (first := self.accept("NUMBER")) else self.name()
        while suffix := self.accept("LEFT", "INDEX", "MEMBER"):
            if suffix.type == "MEMBER":
                node = operation(suffix, node, self.name())
            elif suffix.type == "LEFT":
                arguments = () if self.token.type == "RIGHT" else self.arguments(depth + 1)
                node = Call(node, arguments, span=extent(node, self.take("RIGHT")))
            else:
                arguments = (Argument(None, node), *self.arguments(depth + 1))
                node = Call(Name(suffix.text, span=suffix.span), arguments, span=extent(node, self.take("UNINDEX")))
        return node

    def name(self) -> Name | String:
        kind, text, span = self.take("NAME", "STRING")
        return String(text, span=span) if kind == "STRING" else Name(text.strip("`"), span=span)

    def arguments(self, depth: int) -> tuple[Argument, ...]:
        found: list[Argument] = []
        while not found or self.accept("COMMA"):
            first = None if self.token.type in ARGUMENT_ENDS else self.operand(depth)
            if isinstance(first, Name | String) and self.accept("EQUALS"):
                name = first.value if isinstance(first, String) else first.text
                found.append(Argument(name, None if self.token.type in ARGUMENT_ENDS else self.expression(depth)))
            else:
                found.append(Argument(None, first and self.expression(depth, left=first)))
        return tuple(found)

    def control(self, keyword: Token, depth: int) -> Node:
        """`if`, `while`, `for` or `repeat`. As in R a body goes on as far as it can, and takes the nearest `else`."""
        parts: list[Node] = []
        if keyword.type != "REPEAT":
            self.take("LEFT")
            if keyword.type == "FOR":
                parts.append(self.name())
                self.take("IN")
            parts.append(self.expression(depth))
            self.take("RIGHT")
        parts.append(self.expression(depth))
        if keyword.type == "IF" and self.accept("ELSE"):
            parts.append(self.expression(depth))
        return call(keyword.text, *parts, span=extent(keyword, parts[-1]))

    def function(self, keyword: Token, depth: int) -> Node:
        opener, parameters = self.take("LEFT"), []
        for argument in () if self.token.type == "RIGHT" else self.arguments(depth):
            if argument.name is not None:
                parameters.append(argument)
            elif isinstance(argument.value, Name):
                parameters.append(Argument(argument.value.text, None))
            else:
                raise located_error(self.text, opener.span, "A function's parameters must be names")
        self.take("RIGHT")
        return Function(tuple(parameters), body := self.expression(depth), span=extent(keyword, body))
