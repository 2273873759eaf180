# %% [markdown]
# # Two rates of convergence
#
# Observe $dX = -\alpha_1 (X - \alpha_2)\,dt + \beta\,dW$ at $n$ steps up to time $T$. The theorem behind `qmle` says
# that, as the step shrinks and $T$ grows,
#
# $$\sqrt{n}\,(\hat\beta - \beta) \to N(0, \beta^2/2), \qquad
# \sqrt{T}\,(\hat\alpha_1 - \alpha_1) \to N(0, 2\alpha_1), \qquad
# \sqrt{T}\,(\hat\alpha_2 - \alpha_2) \to N(0, \beta^2/\alpha_1^2).$$
#
# More observations pin down the diffusion; only more time pins down the drift. Monte Carlo studies show both.

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from pyuima import *

ou = setModel(drift="-alpha1*(x-alpha2)", diffusion="beta")
truth = {"alpha1": 3, "alpha2": 1, "beta": 0.3}

# %% [markdown]
# ## One study
#
# The YUIMA tutorial takes $n = 10^4$ and $T = 5 n^{1/3}$. The standard errors that the fits report should match the
# spread of their estimates, and 95% intervals should cover the truth 95% of the time.

# %%
n = 10_000
study = monteCarlo(ou, nsim=500, seed=1, xinit=1, true_parameter=truth, Terminal=5 * n ** (1 / 3), n=n, joint=True)
summary(study)

# %%
_ = plot(study)

# %% [markdown]
# ## More observations, or more time
#
# First raise $n$ while $T$ stays at 40. Then raise $T$ while $n$ stays at 32,000.


# %%
def rmse(Terminal, n):
    study = monteCarlo(ou, nsim=150, xinit=1, true_parameter=truth, Terminal=Terminal, n=n, joint=True)
    return np.sqrt(((study.estimates - study.truth) ** 2).mean())


set_seed(2)
by_n = pd.DataFrame({n: rmse(40, n) for n in (4000, 8000, 16_000, 32_000)}).T
by_T = pd.DataFrame({T: rmse(T, 32_000) for T in (20, 40, 80, 160)}).T

# %%
limit_sd = {"beta": 0.3 / np.sqrt(2), "alpha1": np.sqrt(2 * 3), "alpha2": 0.3 / 3}
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
for panel, table, label, n, T in [
    (left, by_n, "n, with T = 40", by_n.index, np.full(4, 40)),
    (right, by_T, "T, with n = 32,000", np.full(4, 32_000), by_T.index),
]:
    for name, sd in limit_sd.items():
        (points,) = panel.loglog(table[name], "o", label=name)
        panel.loglog(table.index, sd / np.sqrt(n if name == "beta" else T), color=points.get_color(), linewidth=1)
    panel.set_xlabel(label)
    panel.set_xticks(table.index, table.index)
    panel.set_xticks([], minor=True)
left.set_ylabel("RMSE (points) and its limit (lines)")
_ = figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)

# %% [markdown]
# The slopes on these logarithmic axes should be $-1/2$ for `beta` against $n$ and for the drift against $T$, and 0
# otherwise.

# %%
slopes = {
    label: np.polyfit(np.log(table.index), np.log(table), 1)[0]
    for label, table in [("against n", by_n), ("against T", by_T)]
}
pd.DataFrame(slopes, index=by_n.columns).round(2)

# %% [markdown]
# ## The step must shrink too
#
# Those data came from Euler's scheme at the sampling step, which is the very model that `qmle` fits. Real data follow
# the equation between observations, as `scheme="exact"` does. With $\alpha_1 h = 0.15$ the estimates are then biased,
# in a long series by many standard errors. Each fit warns of that, and widens its intervals to take the bias in, so
# they still cover.

# %%
with warnings.catch_warnings(action="ignore"):  # The summary repeats the study's warning.
    coarse = monteCarlo(ou, 100, 3, 1, truth, Terminal=800, n=16_000, scheme="exact", joint=True)
summary(coarse)
