from pathlib import Path

import pytest

from pyuima import ybook
from pyuima.errors import InputError

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("number", range(1, 8))
def test_every_page_of_a_chapter_exists(number):
    chapter = ybook(number)
    assert chapter.methods
    assert [path for path in (*chapter.vignettes, *chapter.methods) if not (ROOT / path).is_file()] == []


@pytest.mark.parametrize("number", [0, 8, 1.5, "2", [1]])
def test_other_chapters_are_refused(number):
    with pytest.raises(InputError, match="from 1 to 7"):
        ybook(number)
