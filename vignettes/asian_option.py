# %% [markdown]
# # An Asian option, by expansion and by simulation
#
# An Asian call pays what the average price over a year exceeds the strike by. Its value has no closed form. We find it
# from an asymptotic expansion, and then check that by simulation.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from pyuima import *

rate, spot, strike = 0.05, 100, 100
stock = setModel(drift="r*x", diffusion="e*x", time_variable="s")
market = setYuima(model=stock, sampling=setSampling(Terminal=1, n=500))

# %% [markdown]
# ## The expansion
#
# The average is a functional of the path: the integral of `x` over time, with no final term and no integral against
# the noise. `F0` is its value when there is no noise. The payoff is written in the scaled deviation `y` from that.


# %%
def expansion(volatility):
    average = setFunctional(market, F=0, f=["x", "0"], xinit=spot, e=volatility, true_parameter=dict(r=rate))
    centre = F0(average)
    return asymptotic_term(average, rho="r", g=lambda y: max(centre + volatility * y - strike, 0))


expansion(0.2)

# %% [markdown]
# ## The simulation
#
# `setIntegral` makes `simulate` return the running integral of each path. Only its last value is stored.


# %%
def simulation(volatility):
    integral = setIntegral(market, "x", var_dx="s", lower_var=0, upper_var="t", out_var="average")
    paths = simulate(integral, nsim=20_000, seed=1, xinit=spot, true_parameter=dict(r=rate, e=volatility), store="end")
    payoffs = np.exp(-rate) * np.maximum(paths.paths[:, -1, 0] - strike, 0)
    return payoffs.mean(), payoffs.std() / np.sqrt(len(payoffs))


volatilities = [0.1, 0.2, 0.5, 1.0]
rows = [(terms.value, terms.last_term, *simulation(e)) for e in volatilities for terms in [expansion(e)]]
table = pd.DataFrame(rows, volatilities, ["expansion", "last term", "simulation", "standard error"])
table.rename_axis("volatility").round(3)

# %% [markdown]
# The two agree within the error of the simulation. The last term grows with the volatility, and is the thing to watch:
# where it is no longer small, trust the simulation.
#
# ## The law of the average
#
# With the running integral as a second state, `ae` gives its density. At a volatility of 0.2 the last two orders lie
# on each other. At 0.6 they part, and the expansion dips below zero.

# %%
pair = setModel(drift=["r*x", "x"], diffusion=[["e*x"], ["0"]], solve_variable=["x", "average"])
law = aeMarginal(ae(pair, xinit=[spot, 0], order=3, true_parameter=dict(r=rate), eps_var="e"), "average")
figure, axes = plt.subplots(1, 2, figsize=(10, 3.2), layout="constrained")
for panel, volatility in zip(axes, (0.2, 0.6), strict=True):
    plot(law, eps=volatility, ax=panel).set_title(f"volatility {volatility}")
