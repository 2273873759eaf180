# %% [markdown]
# # The YUIMA tutorial, in R and in Python
#
# The tutorial simulates an Ornstein-Uhlenbeck process,
#
# $$dX_t = -\alpha_1 (X_t - \alpha_2)\,dt + \beta\,dW_t ,$$
#
# and estimates its parameters by quasi-maximum likelihood and by the adaptive Bayes method. Each step below gives the
# R code and then the Python. A dot in a name becomes an underscore, `list` becomes `dict`, and `TRUE` becomes `True`.
#
# ```r
# library(yuima)
# ```

# %%
from pyuima import *

# %% [markdown]
# ## The model
#
# Coefficients are written as in R. Every name but the state `x` and the time `t` is a parameter.
#
# ```r
# mod.ou <- setModel(drift = "-alpha1*(x-alpha2)", diffusion = "beta")
# ```

# %%
mod_ou = setModel(drift="-alpha1*(x-alpha2)", diffusion="beta")
mod_ou

# %% [markdown]
# ## The sampling
#
# The horizon grows as $n^{1/3}$. So with more data the step shrinks, which pins down $\beta$, and the path lengthens,
# which pins down the drift.
#
# ```r
# n <- 10000
# ou <- setYuima(mod = mod.ou, sampling = setSampling(Initial = 0, Terminal = 5 * n^{1/3}, n = n))
# ```

# %%
n = 10000
ou = setYuima(mod=mod_ou, sampling=setSampling(Initial=0, Terminal=5 * n ** (1 / 3), n=n))

# %% [markdown]
# ## A path
#
# ```r
# set.seed(127)
# obj <- simulate(ou, xinit = 1, true.parameter = list(alpha1 = 3, alpha2 = 1, beta = 0.3))
# plot(obj)
# ```
#
# **The seed is 127, not 123.** The tutorial's slides say `set.seed(123)`, but the tables that they print come from
# seed 127, in R too. After the same seed, pyuima draws the same path as R.

# %%
set_seed(127)
obj = simulate(ou, xinit=1, true_parameter=dict(alpha1=3, alpha2=1, beta=0.3))
plot(obj)

# %% [markdown]
# ## Quasi-maximum likelihood
#
# ```r
# start <- list(alpha1 = 2, alpha2 = 1.3, beta = 1.6)
# lower <- list(alpha1 = 0.1, alpha2 = 0.5, beta = 0.1)
# upper <- list(alpha1 = 5, alpha2 = 2, beta = 2.5)
# res <- qmle(obj, start = start, lower = lower, upper = upper, joint = TRUE, rcpp = TRUE)
# summary(res)
# ```

# %%
start = dict(alpha1=2, alpha2=1.3, beta=1.6)
lower = dict(alpha1=0.1, alpha2=0.5, beta=0.1)
upper = dict(alpha1=5, alpha2=2, beta=2.5)
res = qmle(obj, start=start, lower=lower, upper=upper, joint=True, rcpp=True)
summary(res)

# %% [markdown]
# The tutorial prints 0.3000204, 3.0451871 and 0.9924896. R's optimiser stops 0.005 standard errors short of the
# maximum; the table above is the maximum itself.
#
# ## The adaptive Bayes estimator
#
# The first argument of a prior is a placeholder, whatever its name. These priors are uniform on the box, as they are
# by default.
#
# ```r
# prior <- list(alpha1 = list(measure.type = "code", df = "dunif(alpha1, 0.1, 5)"),
#               alpha2 = list(measure.type = "code", df = "dunif(alpha1, 0.5, 2)"),
#               beta = list(measure.type = "code", df = "dunif(alpha1, 0.1, 2.5)"))
# bres <- adaBayes(obj, start = start, prior = prior, lower = lower, upper = upper, rcpp = TRUE, method = "nomcmc")
# summary(bres)
# ```

# %%
prior = dict(
    alpha1=dict(measure_type="code", df="dunif(alpha1, 0.1, 5)"),
    alpha2=dict(measure_type="code", df="dunif(alpha1, 0.5, 2)"),
    beta=dict(measure_type="code", df="dunif(alpha1, 0.1, 2.5)"),
)
bres = adaBayes(obj, start=start, prior=prior, lower=lower, upper=upper, rcpp=True, method="nomcmc")
summary(bres)

# %% [markdown]
# The estimates are posterior means, and are the tutorial's to seven digits: 0.3000572, 3.027917 and 0.9924783. The
# standard errors are the posterior's standard deviations.
#
# ## Beyond the tutorial
#
# `confint` gives credible intervals.

# %%
confint(bres)

# %% [markdown]
# The default method samples from the same posterior. Here a prior holds that `alpha1` is near 2, and pulls the
# estimate down.

# %%
chain = adaBayes(obj, start=start, prior=dict(alpha1="dnorm(z, 2, 0.3)"), lower=lower, upper=upper)
summary(chain)

# %%
axes = plot(chain)

# %% [markdown]
# The draws give the posterior of anything that depends on the parameters, such as the half-life of a shock.

# %%
import numpy as np

(np.log(2) / chain.draws["alpha1"]).quantile([0.025, 0.5, 0.975])
