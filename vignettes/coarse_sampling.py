# %% [markdown]
# # Right estimates from coarsely sampled data
#
# This repeats the experiment of Arai and Ohkubo on Kramers-Moyal moment matching. An Ornstein-Uhlenbeck process,
# $dX = -\gamma X\,dt + D\,dW$ with $\gamma = D = 1$, is simulated at a step of 0.001 and seen once per unit time.

# %%
import time

import numpy as np
import pandas as pd

from pyuima import *

model = setModel(drift="-gamma*x", diffusion="D")
sampling = setSampling(Terminal=10_000, n=10_000)
obj = simulate(model, true_parameter=dict(gamma=1, D=1), sampling=sampling, refine=1000, seed=123)

# %% [markdown]
# ## What the data alone say
#
# The mean increment per unit time has the slope $e^{-1} - 1 = -0.63$, not $-1$, and the diffusion seems to depend on
# the state. Both are effects of the long step.

# %%
x0 = np.arange(-2, 2.01, 0.5)
coefficients = kmCoefficients(obj, x0=x0)
print(coefficients)
plot(coefficients)

# %% [markdown]
# Euler's quasi-likelihood makes the same mistake. `qmle` gives R's numbers, and warns of their bias.

# %%
summary(qmle(obj))

# %% [markdown]
# ## Matching moments over the whole step
#
# `kmMoments` gives the model's $M_n(x_0) = E[(X(\tau) - x_0)^n \mid X(0) = x_0]$ at any $\tau$.

# %%
print(kmMoments(model, x0=x0, tau=1, true_parameter=dict(gamma=1, D=1)))

# %% [markdown]
# The paper compares these with the data's at nine points, for 121 pairs of parameters, by three methods: "direct" (its
# method A) and "expanded" (B) on a grid from -8 to 8, and "series" (C). "spectral" serves any model of one equation.

# %%
values, nodes = np.linspace(0.5, 1.5, 11), np.linspace(-8, 8, 401)
rows = {}
for method, grid in dict(direct=nodes, expanded=nodes, spectral=None, series=None).items():
    fit = kmFit(obj, x0=x0, method=method, grid=grid)
    began = time.perf_counter()
    surface = fit.objective(gamma=values, D=values)
    rows[method] = dict(seconds=time.perf_counter() - began, **surface.minimum)
print(pd.DataFrame(rows).T)
plot(surface)

# %% [markdown]
# ## The default fit
#
# Without `x0`, `kmFit` matches the moments at every observation. That needs no bandwidth and has smaller errors.

# %%
fit = kmFit(obj)
summary(fit)
plot(fit)

# %% [markdown]
# ## A model with no closed form
#
# For a double well with $a = b = 1$ and $s = 0.8$, seen every half unit of time, the moments come from collocation.

# %%
well = setModel(drift="a*x-b*x^3", diffusion="s")
truth = dict(a=1, b=1, s=0.8)
fit = kmFit(simulate(well, true_parameter=truth, sampling=setSampling(Terminal=2000, n=4000), refine=200, seed=123))
summary(fit)
plot(fit)
