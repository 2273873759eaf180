"""What yuima's functions return, and the slots and list items of those results, which keep their names."""
# ruff: noqa: F403, F405

from pyuima import Data, Fit, Model, Sampling, Yuima
from pyuima.display.result import Result
from pyuima.port.calls.results import *
from pyuima.port.kinds import UntranslatableError
from pyuima.port.scope import Scope
from pyuima.port.values import Value, action, counted, vector
from pyuima.rlang.arguments import python_name

SUMMARY = Value(form="object", dtype="text")
WORDS = vector("", "text", listed=True, fresh=False)


def _by_name(*groups: tuple[Value, str]) -> dict[str, Value]:
    return {name: value for value, names in groups for name in names.split()}


#: What yuima's functions return. Code with a gap goes around the call.
RESULTS = _by_name(
    (OBJECT, "setModel setPoisson setSampling setData setYuima setLaw simulate subsampling noisy.sampling"),
    (OBJECT, "poisson.random.sampling qmle qmleL qmleR qmleLevy qmleDegenerate adaBayes lseBayes lasso poest"),
    (OBJECT, "IC CPoint profile toLatex anova ybook setCarma setCogarch cogarchNoise Diagnostic.Cogarch gmm"),
    (OBJECT, "phi.test limiting.gamma JBtest snr qgv mmfrac cce cce.factor hyavar lmm mllag llag.test llag wllag"),
    (OBJECT, "setPPR setHawkes setCarmaHawkes EstimCarmaHawkes DataPPR Intensity.PPR ae aeExpectation aeMarginal"),
    (OBJECT, "setFunctional setCharacteristic setMap setIntegral setLRM estimation_LRM setLaw_th"),
    (OBJECT, "FromCF2yuima_law kalmanBucyFilter qmle.linear_state_space_model"),
    (NUMBERS, "aeDensity aeKurtosis aeMean aeMoment aeSd aeSkewness simFunctional F0 Fnorm getxinit"),
    (NUMBERS._replace(dtype="complex"), "aeCharacteristic"),
    (UNKNOWN, "CarmaNoise lambdaFromData get.counting.data getf getF resid fitted"),
    (TRUTH, "Diagnostic.Carma"),
    (Value("taken({}, slice(3))", "record", fields=dict.fromkeys(["d0", "d1", "d2"], NUMBER)), "asymptotic_term"),
    (list_of(OBJECT), "bns.test minrv.test medrv.test lm.jumptest pz.test"),
    (list_of(ZOO), "get.zoo.data"),
    (NAMED, "coef lse"),
    (LABELLED, "vcov confint"),
    (NUMBER, "quasilogl logLik AIC BIC gete"),
    (NUMBERS, "dIG dNIG dbgamma dvgamma dGIG dGH dconst dens cdf quant"),
    (vector(""), "runif rnorm rexp rIG rGIG rbgamma rstable rpts rconst"),
    (UNKNOWN, "rNIG rvgamma rGH rnts rand char mpv minrv medrv fitCIR simBmllag simBmllag.coef predict residuals"),
    (MATRIX._replace(shape=(2, None)), "simCIR"),
    (action(), "set.seed"),
)
#: The variable that R binds for each data set, and what it holds.
DATA_SETS = {
    "LogSPX": ("Data", Value(form="record", fields={"allObs": VECTOR, "obsinday": NUMBER, "logdayprice": VECTOR})),
    "MWK151": ("MWK151", ZOO),
}
#: What slots and list items hold. Any other field of one of pyuima's results is taken as it comes.
SLOTS = _by_name(
    (OBJECT, "model data sampling parameter weight selected list initial_estimator final_estimator"),
    (OBJECT, "PPR info Output param Integral Integrand param.Integral variable.Integral functional Cogarch"),
    (WORDS, "allparam allparamPPR allparamMap Integrandparam counting.var covariates out.var var u.var"),
    (UNKNOWN, "IntegrandList dimIntegrand var.dx formula par value convergence Incr.Lev"),
    (WORDS, "all common jump state.variable solve.variable selected_coef"),
    (TEXT, "time.variable jump.variable measure.type var.time lower.var upper.var"),
    (counted(""), "equation.number noise.number df nobs"),
    (NUMBER, "hurst min tau div stat pvalue statistic p.value theta.hry cor.hry"),
    (NUMBERS, "Initial Terminal n delta Z0 integral"),
    (TRUTH, "regular"),
    (VECTOR, "vec lagtheta obj.values"),
    (ZOO, "ccor.hry"),
    (list_of(VECTOR), "grid"),
    (list_of(ZOO), "zoo.data ccor avar obj.fun"),
    (list_of(TABLE._replace(missing=0)), "mlagcce"),
    (NAMED, "coef fullcoef coefficients mle sd.mle lasso sd.lasso OGQMLE JRGQMLE param1 param2 H0 H1 pc"),
    (LABELLED, "vcov gamma1 gamma2 covmat cormat avar.cov avar.cor lagcce LLR p.values max.cov max.corr"),
    (LABELLED, "covmat.x covmat.y covmat.z premat.y premat.z sigma.z beta.hat"),
    (TABLE._replace(missing=0), "mcmc"),
    (UNKNOWN, "Sigma.p drift diffusion scale BIC QBIC AIC snr original.data accept_rate"),
)
SUMMARY_SLOTS = {"coef": LABELLED._replace(shape=(None, 2)), "m2logL": NUMBER}
#: The slots that hold names in a model's `parameter`, and formulas in the model itself.
OF_PARAMETERS = ("drift", "diffusion", "measure", "xinit")


def classes() -> list[type]:
    """pyuima's objects and results, of every family."""
    found: list[type] = [Result, Fit, Model, Yuima, Data, Sampling]
    for kind in found:
        found += kind.__subclasses__()
    return found


def slot(scope: Scope, x: Value, name: str) -> Value:
    attribute = python_name(name)
    code = f"{x}.{attribute}"
    if name in OF_PARAMETERS and x.form == "object" and (x.fields is not None or x.shape):
        return (OBJECT if x.fields is None else WORDS)._replace(code=code)
    if x.facts == SUMMARY and name in SUMMARY_SLOTS:
        return SUMMARY_SLOTS[name]._replace(code=code)
    exists = name in SLOTS or any(hasattr(k, attribute) or attribute in k.__annotations__ for k in classes())
    if not exists or x.facts == SUMMARY:
        raise UntranslatableError(f"the slot '{name}' is not in pyuima, or differs from R's")
    if name == "parameter":
        return Value(code, "object", fields={})
    if name == "original.data" and x.form == "object" and x.item:
        return x.item.but(code, fresh=False, is_column=x.item.is_column)
    if name == "original.data" and scope.program.replaces_data:
        raise UntranslatableError("original.data stays the first path in R only: use get.zoo.data()")
    if name in ("model", "data") and x.form == "object":
        return x._replace(code=code, has_sampling=None if name == "data" else False)
    return SLOTS.get(name, UNKNOWN)._replace(code=code)
