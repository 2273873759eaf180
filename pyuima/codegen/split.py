"""Sums over the data, split into terms f(parameters) * sum g(data), so that the data are summed once."""

from collections.abc import Iterable

from pyuima.codegen.graph import ONE, ZERO, Term, apply, constant, walk

#: A product of whole powers of factors that depend on the data.
Monomial = frozenset[tuple[Term, int]]
#: A sum of monomials, each with a coefficient that is free of the data.
Polynomial = dict[Monomial, Term]

#: A product with more terms than this is not multiplied out.
MOST_TERMS = 2000
_UNIT: Monomial = frozenset()


def whole_total(term: Term) -> Term:
    """The sum of `term` over the data, as it stands."""
    return term if term is ZERO else Term("total", (term,))


def totals_in(terms: Iterable[Term]) -> tuple[Term, ...]:
    """The sums over the data that `terms` need, in a fixed order."""
    found = {term for term in walk(terms) if term.operation == "total"}
    return tuple(sorted(found, key=lambda total: total.rank))


class SplitTotal:
    """Sums terms over the variables in `data`, with as much as can be taken out of the sum.

    A sum within `root` is multiplied out only to free a variable in `movable`. Those that differentiation adds always
    are, which leaves products of a few shared factors. The rules for logarithms and powers assume that each factor is
    positive; where one is not, the result is NaN rather than wrong.
    """

    def __init__(self, data: frozenset[Term], movable: frozenset[Term], root: Term) -> None:
        self._data = data
        self._whole = {term for term in walk([root]) if term.operation == "add" and movable.isdisjoint(term.variables)}
        self._known: dict[Term, Polynomial] = {}
        self._products = {_UNIT: ONE}

    def __call__(self, term: Term) -> Term:
        return sum(self.parts(term), ZERO)

    def parts(self, term: Term) -> list[Term]:
        return [factor * whole_total(self._product(monomial)) for monomial, factor in self._polynomial(term).items()]

    def _polynomial(self, root: Term) -> Polynomial:
        def is_settled(term: Term) -> bool:
            if term not in self._known and self._data.isdisjoint(term.variables):
                self._known[term] = {} if term is ZERO else {_UNIT: term}
            return term in self._known

        for term in walk([root], stop=is_settled):
            self._known[term] = self._expand(term) or _factor(term)
        return self._known[root]

    def _expand(self, term: Term) -> Polynomial | None:
        operands = [self._known[operand] for operand in term.operands]
        if term.operation == "add":
            return None if term in self._whole else _collect(p for o in operands for p in o.items())
        if term.operation == "multiply":
            return _multiply(*operands) if len(operands[0]) * len(operands[1]) <= MOST_TERMS else None
        if not operands or len(operands[0]) != 1:
            return None
        ((monomial, factor),) = operands[0].items()
        if term.operation == "reciprocal":
            return {frozenset((base, -power) for base, power in monomial): 1 / factor}
        if term.operation in ("log", "log_of_base"):
            logarithms = (self._logarithm(base, power) for base, power in sorted(monomial, key=_rank))
            return _collect([(_UNIT, apply("log", factor)), *(pair for part in logarithms for pair in part.items())])
        if term.operation == "sqrt":
            return _factor(apply("sqrt", self._product(monomial)), apply("sqrt", factor))
        if term.operation == "power" and monomial and self._data.isdisjoint(term.operands[1].variables):
            # The logarithm of the data is taken once, and `exp` is three times faster than `power`.
            base, exponent = term.operands
            if exponent.operation == "add" and exponent.operands[0] is constant(-1):
                # The power that differentiation has lowered shares its exponential with the original.
                return self._polynomial(base ** exponent.operands[1] / base)
            return _factor(apply("exp", exponent * apply("log", self._product(monomial))), factor**exponent)
        return None

    def _logarithm(self, base: Term, power: int) -> Polynomial:
        if base.operation == "exp":
            return self._polynomial(base.operands[0] * power)
        # An even power is positive even where its base is not.
        return _factor(apply("log", base if power % 2 else apply("absolute", base)), ONE * power)

    def _product(self, monomial: Monomial) -> Term:
        """The factors that hold parameters times those of the data alone. Many sums are products of few such halves."""
        plain = frozenset(pair for pair in monomial if pair[0].variables <= self._data)
        return self._multiplied(monomial - plain) * self._multiplied(plain)

    def _multiplied(self, monomial: Monomial) -> Term:
        """By one multiplication from a product that is known, if there is such."""
        if monomial not in self._products:
            singles = [(base, 1 if power > 0 else -1) for base, power in sorted(monomial, key=_rank)]
            rests = {_merge(monomial, frozenset([(base, -sign)])): base**sign for base, sign in singles}
            rest = max(rests, key=self._products.__contains__)
            self._products[monomial] = self._multiplied(rest) * rests[rest]
        return self._products[monomial]


def _rank(pair: tuple[Term, int]) -> int:
    return pair[0].rank


def _factor(term: Term, coefficient: Term = ONE) -> Polynomial:
    return {frozenset([(term, 1)]): coefficient}


def _collect(pairs: Iterable[tuple[Monomial, Term]]) -> Polynomial:
    collected: Polynomial = {}
    for monomial, coefficient in pairs:
        collected[monomial] = collected[monomial] + coefficient if monomial in collected else coefficient
    return collected


def _multiply(first: Polynomial, second: Polynomial) -> Polynomial:
    return _collect((_merge(m, n), c * d) for m, c in first.items() for n, d in second.items())


def _merge(first: Monomial, second: Monomial) -> Monomial:
    powers = dict(first)
    for base, power in second:
        powers[base] = powers.get(base, 0) + power
    return frozenset(pair for pair in powers.items() if pair[1])
