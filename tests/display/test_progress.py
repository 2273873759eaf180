import sys

import pytest

from pyuima.display import progress


@pytest.mark.parametrize(
    ("is_terminal", "quiet_seconds", "is_shown"), [(True, -1, True), (True, 60, False), (False, -1, False)]
)
def test_only_long_work_at_a_terminal_shows_a_bar(capsys, monkeypatch, is_terminal, quiet_seconds, is_shown):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
    with progress.progress_bar(10, "Counting") as bar:
        bar.update(3)
        bar.update()
    assert (bar.n, "3/10" in capsys.readouterr().err) == (4, is_shown)
