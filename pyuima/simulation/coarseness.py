"""Steps that are long against the drift, although Euler's scheme is still stable over them."""

import math
from dataclasses import replace

from pyuima.doubts import Doubt
from pyuima.errors import PathWarning
from pyuima.model.model import Model
from pyuima.simulation.health import SHORTER_OR_EXACT
from pyuima.simulation.request import Request, finest_clock
from pyuima.simulation.stiffness import SHORT_STEP, drift_eigenvalues

#: In relaxation times: the step from which an ensemble is refined, and from which one path warns. Past the last,
#: the scheme is unstable, which has a warning of its own.
LONG_FOR_ENSEMBLE, LONG_FOR_PATH, UNSTABLE = 0.2, 0.5, 2.0
MOST_REFINEMENT = 1000


def with_sound_step(model: Model, request: Request) -> Request:
    """For a user who named no method. An ensemble takes shorter steps if it needs them; one path stays R's."""
    if request.refine > 1 or request.increment_W is not None or request.increment_L is not None:
        return request
    clock = finest_clock(request.sampling)
    step = clock.span / (len(clock) - 1)
    changes = step * drift_eigenvalues(model, request.theta, request.start[:, None], clock.start)
    # Euler's scheme misses growth and rotation as it does decay.
    if request.paths > 1 and (length := float(abs(changes).max())) > LONG_FOR_ENSEMBLE:
        return replace(request, refine=min(math.ceil(length / SHORT_STEP), MOST_REFINEMENT))
    if LONG_FOR_PATH < (length := -float(changes.real.min())) < UNSTABLE:
        fault = f"The step is {length:.2g} times the drift's relaxation time, so Euler's scheme makes the variance"
        size = f"about {2 / (2 - length):.1f} times too large."
        return replace(request, caution=Doubt(f"{fault} {size}", PathWarning, SHORTER_OR_EXACT))
    return request
