"""A mesh for the part of a step's law that has jumps in it. It is fine only around the features of that part."""

from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.families.jumps.sizes import Sizes
from pyuima.transitions.density.mesh import DEPTH, LONGEST, MOST_ELEMENTS, REFINEMENT, Mesh, Survey

#: At level 0 an element spans this many standard deviations of the diffusion, where the law of a jump is sharp.
DEVIATIONS = 7.0
#: Further away, an element is longer by this share of the distance.
GROWTH = 1.5

#: From states and sizes to the states after those jumps, and how fast they change with the size.
Jump = Callable[[Array, Array], tuple[Array, Array]]


@np.errstate(all="ignore")
def jump_mesh(
    around: Survey, ends: Array | None, jump: Jump, sizes: Sizes, expected: float, is_split: bool
) -> Mesh | None:
    """None if it would be too large.

    Args:
        around: The survey of the steps' starts.
        ends: Those of the steps, or None for a mesh that serves all paths.
        jump: The model's.
        sizes: The law of a jump's size.
        expected: The jumps in the longest step.
        is_split: Whether the part without a jump is taken out, so that it need not be resolved.
    """
    level, (lower, upper), (places, widths) = around.level, around.space, sizes.features
    # The core is where most paths without a jump go.
    low, high = (around.s[around.span(must_return=False)][[0, -1]] + around.s[[around.first, around.last]]) / 2
    core = around.coordinate.state(np.linspace(low, high, 100))[0]
    ends = np.empty(0) if ends is None else np.quantile(ends, np.linspace(0, 1, 50), method="nearest")
    usual = np.concatenate([core, ends, *jump(core, sizes.bulk(0.3)[:, None])[0]])
    survey = Survey(
        around.model, around.theta, around.space, around.steps, usual[(lower < usual) & (usual < upper)], level
    )

    # A feature of the law shows where it takes the core, blurred by the diffusion. The core must be as fine as any.
    (landings, slopes), mode = jump(core, places[:, None]), sizes.masses.argmax()
    blurs = np.hypot(2 * widths[:, None] * slopes, DEVIATIONS * around.deviation_at(core))
    at_core = blurs.min(axis=0) if is_split else DEVIATIONS * around.deviation_at(core)
    usual_width = np.diff(sizes.edges)[mode] * jump(ends, sizes.edges[mode])[1]
    at_ends = np.hypot(2 * usual_width, DEVIATIONS * survey.deviation_at(ends))
    anchors = survey.coordinate.of(np.concatenate([*landings, core, ends]))
    lengths = np.concatenate([*blurs, at_core, at_ends]) / survey.coordinate.state(anchors)[1]

    reach = np.array([min(core[0], ends.min(initial=np.inf)), max(core[-1], ends.max(initial=-np.inf))])
    for both in [sizes.bulk(0.3)] * min(int(expected + level), 300) + [sizes.bulk(1e-8 / 30**level)]:
        reach = np.nanquantile([reach, *jump(reach, both[:, None])[0]], [0, 1], method="nearest")
    # Heavy tails, or jumps over a boundary, would take the mesh out without end.
    most = survey.s[[survey.first, survey.last]] + (DEPTH / 2 + level) * np.array([-1, 1])
    low, high = survey.s[survey.span(len(ends) > 0, survey.coordinate.of(reach).clip(*most))][[0, -1]]
    # A sum of many jumps is narrow against its distance from the start.
    return survey.mesh(*_graded(low, high, anchors, lengths, GROWTH / np.sqrt(1 + expected / 4), REFINEMENT**level))


def _graded(
    low: float, high: float, anchors: Array, lengths: Array, growth: float, fineness: float
) -> tuple[Array, Array]:
    """Edges, and the elements below each. An element has the length of an anchor, or more by its distance from it."""
    is_inside, edges, growth = np.isfinite(anchors + lengths), [low], growth / fineness
    anchors, lengths = anchors[is_inside], lengths[is_inside] / fineness
    while edges[-1] < high and len(edges) <= MOST_ELEMENTS:
        gaps = anchors - edges[-1]
        allowed = np.maximum((lengths + growth * abs(gaps)) / (1 + growth * (gaps > 0)), lengths)
        edges.append(edges[-1] + allowed.min(initial=LONGEST / fineness))
    return np.append(edges[:-1], high), np.append(np.arange(len(edges) - 1), np.interp(high, edges, range(len(edges))))
