"""What a likelihood is taken of: a path, readings of a hidden state, event times, or a panel of any of these."""

from abc import ABC, abstractmethod


class Observations(ABC):
    """Checked data in the form that a family's contrasts read. `Family.observations` makes them from a user's data."""

    #: The calendar unit of time, or None for plain numbers.
    unit: str | None

    @property
    def unit_text(self) -> str | None:
        """The unit as results name it."""
        return self.unit

    @property
    @abstractmethod
    def n(self) -> int:
        """The number of terms in a log-likelihood, which is the sample size of BIC: steps, readings or events."""

    @abstractmethod
    def require_enough(self, parameters: int) -> None:
        """Raise a `DataError` if these data cannot determine so many parameters."""

    def log_jacobian(self, other: "Observations") -> float | None:
        """What carries a log-likelihood of these data to the scale of `other`: 0 for the same data, None for others."""
        return 0.0 if self == other else None
