"""A bench on which the screens' jobs are run as a worker runs them, with no browser."""

import contextlib
import io
import warnings

import pytest
from matplotlib import pyplot

from pyuima.errors import PyuimaWarning
from pyuima.gui.fits import FitRecipe
from pyuima.gui.models import ModelForm
from pyuima.gui.origins import Origin
from pyuima.gui.outputs import RENDERERS
from pyuima.gui.simulation import Simulation
from pyuima.gui.sources import DataForm, Dataset
from pyuima.gui.worker import Request, Result, answer
from pyuima.gui.workspace import KeptFit, Upload


class Bench:
    def __init__(self, folder):
        self.folder, self.files = folder, {}

    def upload(self, name, content):
        """The settings that choose this file."""
        self.files["file"] = upload = Upload(name, content.encode() if isinstance(content, str) else content)
        for place in (self.folder / upload.digest, self.folder):
            place.mkdir(exist_ok=True)
            (place / name).write_bytes(upload.content)
        return {"data.source": "file"}

    def answer(self, job, format=None):
        return answer(Request(job, self.folder, format))

    def result(self, job):
        result = self.answer(job)
        assert isinstance(result, Result), result
        return result

    def reproduce(self, job):
        """Run the job's script as a user would, check its tables against the app's, and give its variables."""
        shown, names = self.result(job), {}
        with (
            contextlib.chdir(self.folder),
            contextlib.redirect_stdout(io.StringIO()),
            warnings.catch_warnings(action="ignore", category=PyuimaWarning),
        ):
            exec(job.script.removesuffix("plt.show()\n"), names)
            assert len(pyplot.get_fignums()) == sum(output.kind == "plot" for output in job.outputs)
            assert job.script.endswith("plt.show()\n") == bool(pyplot.get_fignums())
            pyplot.close("all")
            for output, part in zip(job.outputs, shown.parts, strict=True):
                if output.kind == "plot":
                    assert "data-chart" in part
                else:
                    assert RENDERERS[output.kind](eval(output.expression, names)) == part
        return names

    def form(self, chosen):
        return DataForm(chosen.get, self.files)

    def dataset(self, chosen):
        facts = self.result(self.form(chosen).preview()).facts
        return Dataset(self.form(chosen), list(facts.names), facts)

    def fit(self, chosen, series=("SPX500",), number=1):
        parameters = self.result(ModelForm("fit", chosen.get).preview()).facts.ranges
        return FitRecipe(KeptFit(number, list(series), list(parameters), chosen), self.files)

    def simulation(self, chosen, fit=None):
        origin = Origin.fitted(fit) if fit else Origin.typed(ModelForm("simulate", chosen.get))
        return Simulation(({"simulate.paths": "200"} | chosen).get, origin.controls(self.result(origin.preview).facts))


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
