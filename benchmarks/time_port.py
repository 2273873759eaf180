"""Porting R scripts"""

from collections.abc import Iterator

from benchmarks.harness import Limit, seconds
from pyuima.port import port_script

#: Twenty-five lines in the style of a simulation study; k numbers the copies.
STUDY = """\
# Study {k}
mod{k} <- setModel(drift = "theta*(mu-x)", diffusion = "sigma", state.var = "x")
n{k} <- 1000
truth{k} <- list(theta = 2, mu = 1, sigma = 0.3)
estimate{k} <- function(obj, joint = FALSE) {{
  fit <- qmle(obj, start = list(theta = 1, mu = 0, sigma = 1), joint = joint)
  coef(fit)
}}

est{k} <- matrix(0, 50, 3)
set.seed({k})
for (i in 1:50) {{
  obj <- simulate(mod{k}, true.par = truth{k}, sampling = setSampling(Terminal = 10, n = n{k}))
  est{k}[i, ] <- estimate{k}(obj)  # one replication
  if (i %% 10 == 0) cat("done", i, "\\n")
}}
x{k} <- as.numeric(obj@data@original.data)
steps{k} <- diff(x{k})[-1] / sqrt(10 / n{k})
spread{k} <- apply(est{k}, 2, sd)
lags{k} <- sapply(1:5, function(lag) cor(head(x{k}, -lag), tail(x{k}, -lag)))

print(colMeans(est{k}) - c(0.3, 2, 1))
hist(steps{k}, breaks = 30, main = paste("Study", {k}))
plot(obj)

"""


def comparisons() -> Iterator[Limit]:
    for lines in (1_000, 10_000):
        script = "".join(STUDY.format(k=k) for k in range(lines // 25))
        ours = seconds(lambda script=script: port_script(script))
        yield Limit(f"A script of {lines:,} lines", ours, "2 s for 5,000 lines", lines / 2_500)
