import pytest

from pyuima import namedModel, setModel, setPoisson, setYuima, toLatex


def test_text_has_the_equation_and_r_s_counts():
    assert str(setModel("a-b*x", "s*x^2")) == (
        "Diffusion process\n"
        "dx = (a - b*x) dt + s*x^2 dW\n"
        "Number of equations: 1\n"
        "Number of Wiener noises: 1\n"
        "Parametric model with 3 parameters"
    )


@pytest.mark.parametrize(
    ("model", "lines"),
    [
        (namedModel("merton"), ["Diffusion process with Levy jumps", "dx = mu dt + sigma dW + dZ"]),
        (namedModel("fou"), ["Diffusion process with Hurst index: 0.7", "dx = -kappa*x dt + sigma dW^H"]),
        (setPoisson("l", "dexp(z, 2)"), ["Compound Poisson process", "dx = dZ"]),
        (setModel("-x", jump_coeff="-1", measure={"df": "rIG(z, 1, 2)"}), ["Levy process", "dx = -x dt - dZ"]),
        (setPoisson(1, "dexp(z, 2)", scale="z^2"), ["Compound Poisson process", "dx = z^2 dN"]),
        (setModel("1", [["1", "-2"]], time_variable="t_0"), ["Diffusion process", "dx = dt_0 + dW1 - 2 dW2"]),
    ],
)
def test_text_names_the_kind_of_model(model, lines):
    assert str(model).splitlines()[:2] == lines


def test_latex_brackets_a_sum_and_writes_greek():
    model = setModel("alpha1-theta.2*x", "-sigma")
    assert r"dx &= \left(\alpha_{1} - \theta_{2} x\right)\,dt - \sigma\,dW" in toLatex(model)
    assert model._repr_latex_() == toLatex(model) == toLatex(setYuima(model=model))


def test_latex_lets_no_command_through():
    assert "\\input" not in toLatex(setModel(r"`\\input{a}`*x"))


def test_a_difference_begins_with_its_positive_term():
    model = setModel("-alpha1*(x-alpha2)", "beta")
    assert "-alpha1*(x - alpha2) dt" in str(model)
    assert r"\left(x - \alpha_{2}\right)" in toLatex(model)
