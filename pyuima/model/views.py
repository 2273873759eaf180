"""A model as text and as LaTeX."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyuima.display.latex import Equation, equations_latex, equations_text, formula_latex, formula_text
from pyuima.model.covariates import as_printed
from pyuima.model.kinds import find_kind

if TYPE_CHECKING:
    from pyuima.model.model import Model


def _numbered(name: str, count: int) -> list[str]:
    return [f"d{name}"] if count == 1 else [f"d{name}_{{{j + 1}}}" for j in range(count)]


def _equations(model: Model, time: str, circle: str) -> list[Equation]:
    model = as_printed(model)
    drift = model.drift - model.noise_induced_drift
    wiener = _numbered("W" if model.hurst == 0.5 else "W^H", model.noise_number)
    if model.calculus == "stratonovich":
        wiener = [f"{circle} {noise}" for noise in wiener]
    # A jump that is not linear in z is written against the counting process.
    factor, levy = model.jump_factor, _numbered("Z", len(model.marks))
    jumps, differentials = (model.jump, ["dN"]) if factor is None else (factor, levy)
    rows = drift.row_join(model.diffusion).row_join(jumps).tolist()
    return [
        (state, list(zip(row, [f"d{time}", *wiener, *differentials], strict=True)))
        for state, row in zip(model.states, rows, strict=True)
    ]


def model_latex(model: Model) -> list[str]:
    return equations_latex(_equations(model, formula_latex(model.time), r"\circ"))


def noise_text(model: Model) -> list[str]:
    if (measure := as_printed(model).measure) is None:
        return []
    if measure.intensity is None:
        return [f"Z(1) ~ {measure.df}"]
    return [f"Jumps of intensity {formula_text(measure.intensity)} and law {measure.df}"]


def model_text(model: Model) -> str:
    counts = {
        "equations": model.equation_number,
        "Wiener noises": model.noise_number if model.measure is None or any(model.diffusion) else 0,
        "Levy noises": len(model.marks),
    }
    return "\n".join(
        [
            kind.heading(model) if (kind := find_kind(model)) else type(model).__name__,
            equations_text(_equations(model, model.time_variable, "o")),
            *noise_text(model),
            *([f"Covariates: {', '.join(model.covariates)}"] if model.covariates else []),
            *(f"Number of {name}: {count}" for name, count in counts.items() if count),
            *([f"Parametric model with {len(model.all_names)} parameters"] if model.all_names else []),
        ]
    )
