"""The library's choices as the app names them, in its forms and in the advice of doubts and errors."""

import re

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
#: Advice in Python's terms, as patterns, and what stands for it here.
REWORDINGS = {
    r" \(see \.\w+\)| See \.\w+\.": "",
    r"gave an? \w+Warning": "gave a doubt",
    r"upper=\{'(\w+)': (.*?)\}": r"\1 is at most \2",
    r"lower=\{'(\w+)': (.*?)\}": r"\1 is at least \2",
    r"\bconfint gives": "The intervals give",
    r"Give it in newdata\.|Give its values: by covariates=.*": "The app knows it only at the times of the data.",
    r" ?Pass your own in functions=dict\(.*?\)": "",
    r"method='(\w+)'": r'the scheme "\1"',
    r"\bxinit( =)?": "the start",
    r"\btrue_parameter\b": "the parameters",
    r"\bfitModel\b": "Fit",
    r"See the notes in the summary of": "There are doubts about",
    r"Use the fit's draws, or give": "See the posterior, or give",
    r" Try a smaller trim\.": "",
}


def _as_choice(setting: Setting) -> str:
    return CHOICES.get((setting.option, setting.value), setting.python)


def warning_text(warning: Warning | str) -> str:
    return in_own_words(Doubt.behind(warning).worded(_as_choice))


def error_text(error: InputError) -> str:
    return in_own_words(error.worded(_as_choice))


def in_own_words(text: str) -> str:
    for python, own in REWORDINGS.items():
        text = re.sub(python, own, text)
    return text[0].upper() + text[1:] if text.startswith("the ") else text
