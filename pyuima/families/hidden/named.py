"""Well-known models with hidden states."""

from pyuima.model.named import NamedModel, positive

NAMED_HIDDEN = {
    "log_variance": NamedModel(
        "Log-variance stochastic volatility",
        ("mu*s", "kappa*(theta-h)"),
        ("s*exp(h/2)", "xi"),
        {"mu": 0.08, "kappa": 5.0, "theta": -3.4, "xi": 2.5, "rho": -0.6},
        (100.0, -3.4),
        positive("kappa", "xi") | {"rho": -1.0},
        {"rho": 1.0},
        {"state_variable": ("s", "h"), "correlation": "rho", "observed_variable": "s"},
    ),
}
