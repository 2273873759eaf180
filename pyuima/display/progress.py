"""Progress bars for long work."""

from typing import Any

#: Work that ends sooner than this many seconds shows no bar.
QUIET_SECONDS = 2.0


def progress_bar(total: int | None, label: str) -> Any:
    """A tqdm bar, to be used in a `with` block and advanced by `update`."""
    from tqdm import tqdm

    return tqdm(total=total, desc=label, delay=QUIET_SECONDS, leave=False)
