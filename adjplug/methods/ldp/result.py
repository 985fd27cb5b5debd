"""What `ldp` and `partition` return."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from adjplug.data import Name, listing
from adjplug.graphs.roles import Role
from adjplug.methods.ldp.evidence import Evidence
from adjplug.result import Answer


@dataclass(frozen=True, eq=False)
class Partition(Mapping[Name, Role]):
    """Each covariate's role, as a mapping. The confounders are a candidate set, not an answer: for that use `ldp`."""

    roles: dict[Name, Role]
    z5_criterion: bool  # the published check of that candidate
    n_tests: int

    def __getitem__(self, name: Name) -> Role:
        return self.roles[name]

    def __iter__(self) -> Iterator[Name]:
        return iter(self.roles)

    def __len__(self) -> int:
        return len(self.roles)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LDPResult(Answer):
    """The verdict is "supported" (by evidence in the data), "assumed" or "undetermined"."""

    partition: dict[Name, Role]
    reasons: dict[Name, str]  # why each column is in the set or not
    evidence: Evidence[Name] | None  # only when the verdict is "supported"
    non_descendants: tuple[Name, ...]  # shown or declared not to be affected by the exposure
    candidate_sets: tuple[tuple[Name, ...], ...]  # when nothing is hidden, but the data cannot choose among these
    taken_as_later: tuple[Name, ...]  # undeclared, tied to both the exposure and the outcome, and left out
    advice: str  # what would settle an undetermined result
    n_tests: int
    stability: pd.DataFrame | None = None  # by column, over the resamples: the share in the set, and in its role
    answered_share: float | None = None  # of the resamples

    def summary(self) -> str:
        effect = f"the effect of {self.exposure} on {self.outcome}"
        if self.adjustment_set is None:
            lines = [f"Undetermined: the data does not show which columns to adjust for, for {effect}.", self.advice]
        else:
            members = listing(self.adjustment_set, most=30) or "nothing"
            lines = [f"{self.verdict.capitalize()}: for {effect}, adjust for {members}.", self._grounds()]
            lines += self._shapes()
        if self.taken_as_later:
            lines.append(
                f"Tied to both, undeclared, and so taken to come after {self.exposure}: "
                f"{listing(self.taken_as_later, most=len(self.taken_as_later))}. Declare any that came before it."
            )
        if self.set_aside:
            lines.append(f"Set aside: {listing(self.set_aside)}.")
        if self.answered_share is not None:
            lines.append(f"A set was found in {self.answered_share:.0%} of the resamples.")
        rows = f"{self.rows_used:,} rows used. " if self.rows_used else ""
        return "\n".join([*lines, f"{rows}to_frame() gives each column's role and reason."])

    def _grounds(self) -> str:
        if self.evidence is None:
            return "This rests on your assumption that no confounder is hidden, which the data could not confirm."
        if self.evidence.witnesses:
            scope = "rest of the set" if self.evidence.witness in (self.adjustment_set or ()) else "set"
            finding = (
                f"{self.evidence.witness} is a witness: given the {scope}, it is tied to {self.exposure}, "
                f"and to {self.outcome} only through {self.exposure}."
            )
        else:
            finding = f"Given the set, {self.exposure} and {self.outcome} are independent, so no effect shows."
        bound = f"{self.evidence.bias_bound:.2f} standard deviations of {self.outcome} for one of {self.exposure}"
        return f"{finding}\nAny bias left is probably below {bound} (a 95% bound)."

    def _shapes(self) -> list[str]:
        curves = [f"a curve in {name}" for name in self.adjustment_set or () if name in self.curved]
        products = [f"the product of {a} and {b}" for a, b in self.terms.products]
        return [f"Its model needs {listing([*curves, *products], 6)}, as formula() has."] if curves or products else []

    def plot(self, **options: Any) -> Any:
        from adjplug.plots import plot_roles  # matplotlib loads only when asked for

        return plot_roles(self, **options)

    def to_frame(self) -> pd.DataFrame:
        """A row per covariate, the set's members first: its role, whether it is adjusted for, and why."""
        chosen = self.adjustment_set
        frame = pd.DataFrame(
            {
                "role": [str(role) for role in self.partition.values()],
                "adjust": pd.array([None if chosen is None else name in chosen for name in self.partition], "boolean"),
                "reason": [self.reasons[name] for name in self.partition],
            },
            index=pd.Index(list(self.partition), name="column", tupleize_cols=False),
        )
        if self.stability is not None:
            frame = frame.join(self.stability)
        return frame.sort_values("adjust", ascending=False, kind="stable")
