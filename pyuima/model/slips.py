"""Parameters that are probably slips of the pen, since any unknown name in a formula becomes a parameter."""

import functools
import re

import sympy

from pyuima.model.model import Model


@functools.lru_cache(maxsize=256)
def likely_slips(model: Model) -> dict[str, str]:
    """For each such name, a sentence that says what was probably meant."""
    formulas = sympy.Tuple(*model.drift, *model.diffusion, *model.jump)
    bases = {str(power.base) for power in formulas.atoms(sympy.Pow) if not power.exp.is_number}
    products = [
        factors for term in formulas.atoms(sympy.Mul) if len(factors := {*map(str, term.args)} & {*model.names}) > 1
    ]
    unused = [str(state) for state in model.states if not formulas.has(state)]
    found = {}
    for name in model.names:
        if re.fullmatch(r"d(t|[WBZ](_?t|\d)?)", name) and any(name in factors for factors in products):
            found[name] = "give the coefficient alone, without its differential"
        elif name == "e" and name in bases:
            found[name] = "write exp(...) for the exponential"
        elif unused and re.fullmatch(r"[XSYVPN](_?t)?", name) and any(name in factors for factors in products):
            found[name] = f'the state is called {unused[0]}, unless setModel is given state_variable="{name}"'
        elif len(unused) == len(model.states) == 1 and name in model.names_in("drift") and name[1:] == unused[0]:
            found[name] = f"write {name[0]}*{unused[0]} for a product"
    return {name: f"'{name}' is taken for a parameter: {advice}." for name, advice in found.items()}
