"""What the results of LDP and FAS have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from keyword import iskeyword
from typing import Any
from unicodedata import normalize

import pandas as pd

from adjplug.data import Name
from adjplug.errors import NotIdentifiedError


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Answer(ABC):
    """Which columns to adjust for: a tuple of them, () for "adjust for nothing", or None for "no answer"."""

    exposure: Name
    outcome: Name
    adjustment_set: tuple[Name, ...] | None
    verdict: str
    rows_used: int  # rows with a value for the exposure, the outcome and every member of the set
    set_aside: Mapping[Name, str] = field(default_factory=dict)  # column -> why it could not be used
    columns: tuple[Name, ...] = ()  # all the usable ones
    categorical: tuple[Name, ...] = ()  # columns read as categories, as an estimator must read them too
    curved: tuple[Name, ...] = ()  # numeric columns whose effect a straight line would miss

    @abstractmethod
    def summary(self) -> str:
        """The answer in a few plain sentences."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The details behind the answer, as a table."""

    def require_set(self) -> tuple[Name, ...]:
        """The adjustment set, or a NotIdentifiedError that names the ways forward."""
        if self.adjustment_set is None:
            raise NotIdentifiedError(self.summary())
        return self.adjustment_set

    def formula(self) -> str:
        """A statsmodels formula for the outcome on the exposure and the adjustment set."""
        terms = [quoted(self.exposure)]
        for name in self.require_set():
            term = quoted(name)
            if name in self.categorical:  # a column called C hides the function C
                terms.append(f"{term}.astype(object)" if "C" in (*self.columns, *self.categorical) else f"C({term})")
            else:
                terms += [term, f"{term}.pow(2.0)"] if name in self.curved else [term]
        return f"{quoted(self.outcome)} ~ {' + '.join(terms)}"

    def plot(self, **options: Any) -> Any:
        """Draw the result with matplotlib; see `adjplug.plots.plot`."""
        from adjplug.plots import plot  # matplotlib loads only when asked for

        return plot(self, **options)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        paragraphs = "".join(f"<p>{escape(line)}</p>" for line in self.summary().splitlines() if line)
        with pd.option_context("display.max_colwidth", None):
            table = self.to_frame().to_html(max_rows=60, escape=True)
        return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}{table}</div>'


def quoted(name: Name) -> str:
    """A column's name as a formula reads it back: bare where that is safe."""
    bare = isinstance(name, str) and name.isidentifier() and not iskeyword(name) and name == normalize("NFKC", name)
    return str(name) if bare else f"Q({name!r})"
