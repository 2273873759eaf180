import pickle

import pytest

from pyuima import qmle, setModel, simulate
from pyuima.cli.messages import as_flag
from pyuima.doubts import Doubt
from pyuima.errors import DiscretisationWarning
from pyuima.gui.wording import warning_text


def test_each_door_words_the_remedy_for_its_own_users():
    path = simulate(setModel("-a*x", "s"), seed=1, true_parameter={"a": 1, "s": 1}, n=2000, delta=1, method="exact")
    with pytest.warns(DiscretisationWarning) as caught:
        (doubt,) = qmle(path, joint=True).doubts
    warning = pickle.loads(pickle.dumps(caught[0].message))
    assert Doubt.behind(warning) == doubt
    assert (doubt.kind, doubt.parameters) == (DiscretisationWarning, ("s", "a"))
    assert str(warning) == f'{doubt.fault} qmle(..., moments="exact") or kmFit removes it.'
    assert doubt.worded(as_flag) == f"{doubt.fault} --estimator exact removes it."
    assert warning_text(warning) == f'{doubt.fault} Choosing "qmle, exact moments" removes it.'
