"""`pyuima demo`."""

import click

from pyuima.fitting.qmle import qmle
from pyuima.io.datasets import data
from pyuima.model.define import setModel
from pyuima.model.yuima import setYuima
from pyuima.observations.intake import setData
from pyuima.observations.sampling import setSampling
from pyuima.rlang.generics import simulate, summary


@click.command()
def demo() -> None:
    """Run the YUIMA tutorial's example, then fit the bundled S&P 500 series."""
    _heading("The tutorial: dX = -alpha1 (X - alpha2) dt + beta dW, simulated with alpha1 = 3, alpha2 = 1, beta = 0.3")
    n, model = 10000, setModel(drift="-alpha1*(x-alpha2)", diffusion="beta")
    ou = setYuima(model=model, sampling=setSampling(Initial=0, Terminal=5 * n ** (1 / 3), n=n))
    obj = simulate(ou, seed=127, xinit=1, true_parameter={"alpha1": 3, "alpha2": 1, "beta": 0.3})
    start = {"alpha1": 2, "alpha2": 1.3, "beta": 1.6}
    lower = {"alpha1": 0.1, "alpha2": 0.5, "beta": 0.1}
    upper = {"alpha1": 5, "alpha2": 2, "beta": 2.5}
    click.echo(summary(qmle(obj, start=start, lower=lower, upper=upper, joint=True, rcpp=True)))

    click.echo()
    _heading("The S&P 500, daily from 2012-07-09 to 2015-04-01: dX = mu X dt + sigma X dW, with time in years")
    spx = setYuima(model=setModel(drift="mu*x", diffusion="sigma*x"), data=setData(data("SPX500"), delta=1 / 252))
    click.echo(summary(qmle(spx, joint=True, rcpp=True)))
    click.echo("\nNow try a file of your own: pyuima fit FILE --model gbm --model cev --plot forecast.png")


def _heading(text: str) -> None:
    click.echo(f"{text}\n{'-' * len(text)}")
