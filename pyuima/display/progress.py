"""Progress bars for long work."""

import sys
from typing import Any

#: Work that ends sooner than this many seconds shows no bar.
QUIET_SECONDS = 2.0


def progress_bar(total: int | None, label: str) -> Any:
    """A tqdm bar, to be used in a `with` block and advanced by `update`."""
    from tqdm import tqdm

    # A log file gets no bars. A notebook does, although its stream is no terminal either.
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(total=total, desc=label, delay=QUIET_SECONDS, leave=False, disable=not is_watched)
