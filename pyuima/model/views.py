"""A model as text and as LaTeX."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyuima.display.latex import Equation, Latex, equations_latex, equations_text, formula_latex

if TYPE_CHECKING:
    from pyuima.model.model import Model


def _equations(model: Model) -> list[Equation]:
    noise = "W" if model.hurst == 0.5 else "W^H"
    count = model.noise_number
    noises = [noise] if count == 1 else [f"{noise}_{{{j + 1}}}" for j in range(count)]
    return [
        (state, [(model.drift[i], formula_latex(model.time)), *zip(model.diffusion.row(i), noises, strict=True)])
        for i, state in enumerate(model.states)
    ]


def model_latex(model: Model) -> Latex:
    return equations_latex(_equations(model))


def model_text(model: Model) -> str:
    kind = "Diffusion process"
    if model.hurst != 0.5:
        kind += f" with Hurst index: {'unknown' if model.hurst is None else model.hurst}"
    return "\n".join(
        [
            kind,
            equations_text(_equations(model)),
            f"Number of equations: {model.equation_number}",
            f"Number of Wiener noises: {model.noise_number}",
            *([f"Parametric model with {len(model.all_names)} parameters"] if model.all_names else []),
        ]
    )
