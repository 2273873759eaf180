"""`python -m pyuima`."""

import sys

from pyuima.cli import main

sys.exit(main())
