"""Well-known diffusions."""

from pyuima.model.named import NamedModel, positive

#: A price would never leave the usual start, which is zero.
PRICE = {"xinit": 100}

NAMED_DIFFUSIONS = {
    "bm": NamedModel("Brownian motion", "mu", "sigma", {"mu": 0.1, "sigma": 0.3}, (0.0,), positive("sigma")),
    "gbm": NamedModel(
        "Geometric Brownian motion",
        "mu*x",
        "sigma*x",
        {"mu": 0.08, "sigma": 0.2},
        (100.0,),
        positive("sigma"),
        options=PRICE,
    ),
    "ou": NamedModel(
        "Ornstein-Uhlenbeck", "-kappa*x", "sigma", {"kappa": 2.0, "sigma": 0.5}, (1.0,), positive("kappa", "sigma")
    ),
    "vasicek": NamedModel(
        "Vasicek",
        "kappa*(mu-x)",
        "sigma",
        {"kappa": 2.0, "mu": 1.0, "sigma": 0.3},
        (1.0,),
        positive("kappa", "sigma"),
    ),
    "cir": NamedModel(
        "Cox-Ingersoll-Ross",
        "kappa*(mu-x)",
        "sigma*sqrt(x)",
        {"kappa": 2.0, "mu": 1.0, "sigma": 0.5},
        (1.0,),
        positive("kappa", "mu", "sigma"),
    ),
    "cev": NamedModel(
        "Constant elasticity of variance",
        "mu*x",
        "sigma*x^gamma",
        {"mu": 0.08, "sigma": 0.5, "gamma": 0.8},
        (100.0,),
        positive("sigma"),
        options=PRICE,
    ),
    "ckls": NamedModel(
        "Chan-Karolyi-Longstaff-Sanders",
        "kappa*(mu-x)",
        "sigma*x^gamma",
        {"kappa": 2.0, "mu": 1.0, "sigma": 0.4, "gamma": 0.8},
        (1.0,),
        positive("kappa", "mu", "sigma", "gamma"),
    ),
    "hyperbolic": NamedModel(
        "Hyperbolic",
        "-kappa*(x-mu)/sqrt(delta^2+(x-mu)^2)",
        "sigma",
        {"kappa": 2.0, "mu": 0.0, "delta": 0.5, "sigma": 1.0},
        (0.0,),
        positive("kappa", "delta", "sigma"),
    ),
    "jacobi": NamedModel(
        "Jacobi",
        "kappa*(mu-x)",
        "sigma*sqrt(x*(1-x))",
        {"kappa": 2.0, "mu": 0.5, "sigma": 0.5},
        (0.5,),
        positive("kappa", "mu", "sigma"),
        {"mu": 1.0},
    ),
    "double_well": NamedModel(
        "Double well",
        "alpha*x-beta*x^3",
        "sigma",
        {"alpha": 1.0, "beta": 1.0, "sigma": 0.7},
        (1.0,),
        positive("beta", "sigma"),
    ),
    "heston": NamedModel(
        "Heston",
        ("mu*s", "kappa*(theta-v)"),
        ("s*sqrt(v)", "xi*sqrt(v)"),
        {"mu": 0.08, "kappa": 3.0, "theta": 0.04, "xi": 0.2, "rho": -0.6},
        (100.0, 0.04),
        positive("kappa", "theta", "xi") | {"rho": -1.0},
        {"rho": 1.0},
        {"state_variable": ("s", "v"), "correlation": "rho", "xinit": (100, 0.04)},
    ),
}
