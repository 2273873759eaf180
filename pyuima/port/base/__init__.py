"""The pieces of base R that NumPy has no one-line spelling for.

Ported scripts call them where R's rules depend on something that is known only when the script runs. A vector is a 1-d
array, a matrix a 2-d one, a list a list or dict; with names or times, they are a Series and a DataFrame. Saved scripts
import these names, so their names and the order of their parameters must not change.
"""
# ruff: noqa: F403, F405

from pyuima.port.base.charts import *
from pyuima.port.base.dates import *
from pyuima.port.base.frames import *
from pyuima.port.base.graphics import *
from pyuima.port.base.loops import *
from pyuima.port.base.numerics import *
from pyuima.port.base.objects import *
from pyuima.port.base.operators import *
from pyuima.port.base.series import *
from pyuima.port.base.statistics import *
from pyuima.port.base.strings import *
from pyuima.port.base.structures import *
from pyuima.port.base.subscripts import *
from pyuima.port.base.vectors import *
from pyuima.port.base.yuima import *
from pyuima.rlang.random import generator as generator

__all__ = ["R_ERRORS", "generator"]
__all__ += [name for name, x in dict(globals()).items() if __name__ in getattr(getattr(x, "func", x), "__module__", "")]
