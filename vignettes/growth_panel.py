# %% [markdown]
# # A growth study: many subjects, noisy readings and a random effect
#
# Forty animals are weighed about once a week. Each grows towards an adult weight of its own, which a supplement in
# its feed raises, and the scales are not exact. In Gompertz's model the logarithm $X$ of the weight follows
#
# $$dX = \kappa\,(\mu + \beta\,\text{dose} - X)\,dt + \sigma\,dW,$$
#
# and a reading is $X$ plus a normal error. The level $\mu$ differs between the animals.
#
# ## The file
#
# The study is simulated, so that the estimates can be set against the truth. It is saved as a laboratory would save
# it, with a row for each weighing.

# %%
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from pyuima import *

model = setModel(
    drift="kappa*(mu+beta*dose-x)", diffusion="sigma", covariates=["dose"], observation="x", observation_sd="tau"
)
truth = {"kappa": 0.35, "mu": 3.4, "beta": 0.1, "sigma": 0.04, "tau": 0.03, "sd.mu": 0.12}

set_seed(1)
animals = []
for animal in range(40):
    weeks, dose = np.append(0, np.cumsum(runif(11, 0.7, 1.3))).round(1), animal % 3
    own = truth | {"mu": rnorm(1, truth["mu"], truth["sd.mu"])[0]}
    start = rnorm(1, 2, 0.1)
    path = simulate(model, xinit=start, true_parameter=own, grid=weeks, covariates=dict(dose=dose), method="exact")
    grams = np.exp(get_zoo_data(path)[-1].to_numpy()).round(2)
    animals.append(pd.DataFrame({"animal": animal + 1, "week": weeks, "dose": dose, "grams": grams}))

folder = tempfile.TemporaryDirectory()
file = Path(folder.name, "weights.csv")
pd.concat(animals).to_csv(file, index=False)

# %% [markdown]
# `setPanel` takes the long table. Each animal keeps its own times.

# %%
table = read_series(file, time="week", id="animal")
folder.cleanup()
table["log weight"] = np.log(table.pop("grams"))
obj = setYuima(setPanel(table, id="animal"), model)
print(obj.data)
plot(obj)

# %% [markdown]
# ## The fit
#
# If all the animals must share one level, their differences are taken for noise in the growth, and the error of the
# scales ends at zero. With `random="mu"`
# each has its own, and the estimates are near the truth.

# %%
alike = mle(obj)
fit = mle(obj, random="mu")
summary(fit)

# %%
print(pd.DataFrame({"truth": pd.Series(truth), "one level": coef(alike), "random level": coef(fit)}).round(3))
print(compare(alike=alike, random=fit))

# %% [markdown]
# `subjects` holds each animal's own level, drawn towards the mean as far as its data are uncertain. The residuals show
# no pattern.

# %%
print(fit.subjects[["mu", "se.mu"]].head().round(3))
plot(fit)

# %% [markdown]
# ## A forecast for a new animal
#
# Before it is weighed, a new animal may have any level that the population has. Its first five readings narrow the
# forecast to its own.

# %%
weeks = np.arange(1, 16)
readings = pd.DataFrame({"log weight": [2.03, 2.52, 2.91, 3.12, 3.34], "dose": 2}, index=np.arange(5.0))
unseen = predict(fit, dict(dose=2), times=weeks, nsim=2000, seed=1)
seen = predict(fit, dict(dose=2), times=weeks[4:], subject=readings, nsim=2000, seed=1)

axes = plt.subplots(1, 2, figsize=(11, 3.8), sharex=True, sharey=True, layout="constrained")[1]
plot(unseen, ax=axes[0])
plot(seen, ax=axes[1])

# %% [markdown]
# In grams, at week 15:

# %%
ends = pd.DataFrame({"unseen": unseen.table.iloc[-1], "after five readings": seen.table.iloc[-1]})
print(np.exp(ends.loc[["2.5 %", "median", "97.5 %"]]).round(1))
