library(yuima)

# An Ornstein-Uhlenbeck process
mod.ou <- setModel(drift = "-alpha1*(x-alpha2)", diffusion = "beta")
n <- 10000
ou <- setYuima(mod = mod.ou, sampling = setSampling(Initial = 0, Terminal = 5 * n^{1/3}, n = n))
set.seed(127)
obj <- simulate(ou, xinit = 1, true.par = list(alpha1 = 3, alpha2 = 1, beta = 0.3))
plot(obj)

start <- list(alpha1 = 2, alpha2 = 1.3, beta = 1.6)
lower <- list(alpha1 = 0.1, alpha2 = 0.5, beta = 0.1)
upper <- list(alpha1 = 5, alpha2 = 2, beta = 2.5)
res <- qmle(obj, start = start, lower = lower, upper = upper, joint = TRUE, rcpp = TRUE)
summary(res)

prior <- list(alpha1 = list(measure.type = "code", df = "dunif(alpha1, 0.1, 5)"),
              alpha2 = list(measure.type = "code", df = "dunif(alpha2, 0.5, 2)"),
              beta = list(measure.type = "code", df = "dunif(beta, 0.1, 2.5)"))
bayes <- adaBayes(obj, start = start, prior = prior, lower = lower, upper = upper, method = "nomcmc")
summary(bayes)  # posterior means
