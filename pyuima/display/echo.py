"""Printing a value that is also returned, without a prompt or a notebook showing it again."""

import sys
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class _SkipEcho:
    """Stands in for `sys.displayhook`, by which prompts and notebooks show values, until the next value is shown."""

    printed: object
    hook: Callable[[object], object]

    def __call__(self, value: object) -> None:
        sys.displayhook = self.hook
        if value is not self.printed:
            self.hook(value)


def print_once(value: object) -> None:
    print(value)
    hook = sys.displayhook
    sys.displayhook = _SkipEcho(value, hook.hook if isinstance(hook, _SkipEcho) else hook)
