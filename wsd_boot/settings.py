"""Everything that decides what training does. A model keeps them, to get the same features again."""

from dataclasses import dataclass, field
from typing import Any

from wsd_boot.errors import InputError

MAX_WINDOW = 40


@dataclass(frozen=True, kw_only=True)
class Settings:
    learner: str = "guided"
    options: dict[str, Any] = field(default_factory=dict)
    """The learner's own settings."""
    language: str = "en"
    pipeline: str | None = None
    window: int = 10
    """A seed fires within this many tokens of the target."""
    width: int = 24
    """Features come from this many tokens on each side. It is at least the window."""
    encoder: str | None = None
    revision: str | None = None
    layers: tuple[int, ...] = (-2, -1)
    """The encoder's layers whose states are summed, counted back from the last."""
    max_encoded: int = 2000
    """The encoder sees at most this many occurrences of a word."""
    keep_text: bool = True
    """Whether the model keeps lines of the corpus, for evidence and for the report."""

    def __post_init__(self) -> None:
        if not 1 <= self.window <= MAX_WINDOW:
            raise InputError(f"The window cannot be {self.window}. Give 1 to {MAX_WINDOW} tokens.")
        if not 10 <= self.max_encoded <= 50_000:
            raise InputError(f"max-encoded cannot be {self.max_encoded}. Give 10 to 50,000.")
        object.__setattr__(self, "layers", tuple(self.layers))
        object.__setattr__(self, "width", max(self.width, self.window))
