"""The intervals of many fits. Those that need calibrating take far longer than their fits, so they wait to be read."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from pyuima.studies.outcome import Task
from pyuima.studies.runner import Runner


@dataclass(eq=False)
class Limits:
    lower: pd.DataFrame
    upper: pd.DataFrame
    task: Task
    #: For each row that waits, the number and the item from which its fit can be made again.
    pending: dict[int, tuple[int, Any]]
    cores: int | None

    def first(self, count: int | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The lower and upper limits in so many rows, or in all."""
        rows = {number: row for row, (number, _) in self.pending.items() if count is None or row < count}
        if rows:
            items = [self.pending[row] for row in rows.values()]
            runner = Runner(self.task._replace(calibrates=True), items, len(items), None, self.cores)
            runner.run()
            for number, outcome in runner.outcomes.items():
                columns = self.lower.columns.get_indexer(outcome.names)
                self.lower.iloc[rows[number], columns], self.upper.iloc[rows[number], columns] = outcome.numbers[2:]
                del self.pending[rows[number]]
            if len(runner.outcomes) < len(items):
                raise KeyboardInterrupt
        return self.lower.iloc[:count], self.upper.iloc[:count]

    def is_slow(self, count: int) -> bool:
        """Whether over a tenth of so many rows wait beyond the first so many."""
        return 10 * sum(row >= count for row in self.pending) > count

    def __getstate__(self) -> dict[str, Any]:
        """A user's estimator may be a lambda, which only cloudpickle can store."""
        import cloudpickle

        return vars(self) | {"task": cloudpickle.dumps(self.task)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        import cloudpickle

        vars(self).update(state, task=cloudpickle.loads(state["task"]))
