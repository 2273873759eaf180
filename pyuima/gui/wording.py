"""The library's choices as the app names them, in its forms and in the advice of doubts and errors."""

from pyuima.doubts import Doubt
from pyuima.errors import InputError, Setting

ESTIMATORS = {
    "auto": "The most accurate for the model",
    "mle": "mle, the true likelihood",
    "quasi": "Best without mle",
    "exact": "qmle, exact moments",
    "euler": "qmle, Euler, joint",
    "two-stage": "qmle, Euler, two stages",
    "bayes": "adaBayes",
    "moments": "kmFit",
}
SCHEMES = {"euler": "Euler", "milstein": "Milstein", "exact": "Exact"}
CHOICES = {
    **{("estimator", key): f'Choosing "{title}"' for key, title in ESTIMATORS.items()},
    **{("method", key): f'the scheme "{title}"' for key, title in SCHEMES.items()},
    ("refine", ""): "more steps",
    ("delta", ""): 'Time the setting "One step for each row" on the Data screen',
    ("dayfirst", ""): '"Day first"',
}


def _as_choice(setting: Setting) -> str:
    return CHOICES.get((setting.option, setting.value), setting.python)


def warning_text(warning: Warning | str) -> str:
    return Doubt.behind(warning).worded(_as_choice)


def error_text(error: InputError) -> str:
    return error.worded(_as_choice)
