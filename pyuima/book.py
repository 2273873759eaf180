"""Where the manual covers each chapter of the YUIMA book."""

from dataclasses import dataclass

from pyuima.display.result import Result
from pyuima.errors import InputError
from pyuima.rlang.arguments import r_function

#: Each chapter's subject, vignettes and method pages.
CHAPTERS = {
    1: ("Models, samplings and data", "tutorial", "models data simulation"),
    2: (
        "Diffusions",
        "tutorial spx500 interest_rates convergence_rates tick_data asian_option",
        "simulation qmle bayes tests-and-information selection change-points tick-covariance lead-lag expansions",
    ),
    3: ("Compound Poisson processes", "jumps", "simulation jumps laws"),
    4: ("Equations driven by Lévy processes", "jumps", "laws simulation jumps"),
    5: ("Equations driven by fractional Brownian motion", "", "simulation fractional"),
    6: ("CARMA models", "light_curve", "carma"),
    7: ("COGARCH models", "volatility_clusters", "cogarch"),
}


@dataclass(frozen=True, repr=False)
class Chapter(Result):
    number: int
    subject: str
    #: Paths from the root of the repository.
    vignettes: tuple[str, ...]
    methods: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n  ".join([f"Chapter {self.number} of the YUIMA book: {self.subject}", *self.vignettes, *self.methods])


@r_function()
def ybook(chapter: int) -> Chapter:
    """The vignettes and method pages that cover a chapter of the YUIMA book.

    R opens the chapter's own script, which comes with yuima. `pyuima port` translates that script.

    Args:
        chapter: A number from 1 to 7.

    Returns:
        The chapter's `subject`, and the paths of its `vignettes` and `methods` in pyuima's repository.

    Example:
        >>> ybook(6)
        Chapter 6 of the YUIMA book: CARMA models
          vignettes/light_curve.py
          docs/methods/carma.md
    """
    if chapter not in list(CHAPTERS):
        raise InputError(f"chapter must be a whole number from 1 to {len(CHAPTERS)}, not {chapter!r}.")
    subject, vignettes, methods = CHAPTERS[chapter]
    return Chapter(
        int(chapter),
        subject,
        tuple(f"vignettes/{name}.py" for name in vignettes.split()),
        tuple(f"docs/methods/{name}.md" for name in methods.split()),
    )
