"""What `ldp` and `partition` return."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

import pandas as pd

from adjplug.data import Name, listing
from adjplug.effects.instruments import Witnessed
from adjplug.effects.measures import rounded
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
    """What `ldp` and `audit` return. The verdicts "supported", "compatible" and "assumed" come with a set."""

    partition: dict[Name, Role]
    reasons: dict[Name, str]  # why each column is in the set or not
    evidence: Evidence[Name] | None  # on `best_set`, unless the verdict rests on the assumption
    non_descendants: tuple[Name, ...]  # shown or declared not to be affected by the exposure
    candidate_sets: tuple[tuple[Name, ...], ...]  # when nothing is hidden, but the data cannot choose among these
    taken_as_later: tuple[Name, ...]  # undeclared, tied to both the exposure and the outcome, and left out
    advice: str  # what would settle the question, when there is no set
    n_tests: int
    best_set: tuple[Name, ...] = ()  # for inspection only: adjust for `adjustment_set`
    assumed: bool = False  # the user made the assumption
    tolerance: float = float("nan")  # the bias that a supported set may have, in the effect's own units
    unit: float = 1.0  # the outcome's standard deviation over the exposure's
    guessed: tuple[Name, ...] = ()  # columns whose role is only Algorithm 1's guess
    followers: tuple[Name, ...] = ()  # declared, but seen to follow the exposure
    omitted: Mapping[Name, float] = field(default_factory=dict)  # from an audited set: how far each would move it
    stability: pd.DataFrame | None = None  # by column, over the resamples: the share in the set, and in its role
    answered_share: float | None = None  # of the resamples

    def summary(self) -> str:
        effect, members = f"the effect of {self.exposure} on {self.outcome}", listing(self.best_set, 30) or "nothing"
        if self.adjustment_set is not None:
            members = listing(self.adjustment_set, 30) or "nothing"
            lines = [
                f"{self.verdict.capitalize()}: for {effect}, adjust for {members}.",
                *self._grounds(),
                *self._shapes(),
            ]
        elif self.verdict == "refuted":
            lines = [f"Refuted: for {effect}, adjusting for {members} is not enough.", *self._refutation(), self.advice]
        else:
            lines = [f"Undetermined: the data does not show which columns to adjust for, for {effect}.", self.advice]
        lines += self._warnings()
        if self.answered_share is not None:
            lines.append(f"A set was found in {self.answered_share:.0%} of the resamples.")
        rows = f"{self.rows_used:,} rows used. " if self.rows_used else ""
        return "\n".join([*lines, *self._table_notes(), f"{rows}to_frame() gives each column's role and reason."])

    def _grounds(self) -> Iterator[str]:
        if self.evidence is None:
            yield "This rests on your assumption that no confounder is hidden, which the data could not confirm."
        elif not self.evidence.witnesses:
            yield f"Given the set, {self.exposure} and {self.outcome} are independent, so no effect shows."
        else:
            scope = "rest of the set" if self.evidence.witness in (self.adjustment_set or ()) else "set"
            yield (
                f"{self.evidence.witness} is a witness: given the {scope}, it is tied to {self.exposure}, "
                f"and to {self.outcome} only through {self.exposure}."
            )
            bound, tolerance = rounded(self.evidence.bias_bound * self.unit, 2), rounded(self.tolerance, 2)
            yield (
                f"The effect's bias is below {bound} with 95% confidence, and the tolerance is {tolerance}."
                if isfinite(self.tolerance)
                else f"The bias is below {bound} standard deviations of {self.outcome} for one of {self.exposure}."
            )

    def _refutation(self) -> Iterator[str]:
        if self.failed_controls:
            yield f"Even then, {self.exposure} seems to affect {listing(self.failed_controls)}, which it cannot."
        if self.evidence and self.evidence.bias.is_rejected:
            size = rounded(abs(self.evidence.bias.estimate) * self.unit, 2)
            yield f"Read as an instrument, {listing(self.evidence.witnesses)} gives an effect that differs by {size}."

    def _warnings(self) -> Iterator[str]:
        if self.followers:
            kept = set(self.followers) & set(self.adjustment_set or ())
            yield (
                f"Declared, but in the data it looks to follow {self.exposure}: {listing(self.followers)}. "
                + ("If it was measured later, name it in forbid=. " if kept else "It is left out. ")
                + "A baseline column looks the same when the arms were sampled apart, and then belongs in the set."
            )
        if self.omitted:
            moves = listing(f"{name} ({shift:+.2g})" for name, shift in self.omitted.items())
            yield f"Adding one of these would move the estimate: {moves}. Add any that came before {self.exposure}."
        elif self.taken_as_later:
            yield (
                f"Undeclared and left out, though tied to both {self.exposure} and {self.outcome} like a confounder: "
                f"{listing(self.taken_as_later, len(self.taken_as_later))}. "
                f"Declare any that came before {self.exposure}."
            )

    def _shapes(self) -> list[str]:
        curves = [f"a curve in {name}" for name in self.adjustment_set or () if name in self.curved]
        products = [f"the product of {a} and {b}" for a, b in self.terms.products]
        return [f"Its model needs {listing([*curves, *products], 6)}, as formula() has."] if curves or products else []

    @property
    def witnessed(self) -> Witnessed | None:
        """The doubt about the set that an interval must allow for. The assumption, while it stands, leaves none."""
        evidence = self.evidence
        if evidence is None or (self.assumed and self.adjustment_set is not None and self.verdict != "compatible"):
            return None
        return Witnessed(evidence.bias if evidence.signed else evidence.bias.unsigned(), evidence.declared)

    def _to_estimate(self) -> tuple[tuple[Name, ...], Witnessed | None]:
        usable = self.evidence and (self.evidence.declared or not self.evidence.bias.is_rejected)
        return self.best_set if usable and self.adjustment_set is None else self.require_set(), self.witnessed

    def _unaffected(self) -> tuple[Name, ...]:
        causes = self.censoring.causes if self.censoring else ()
        return (*super()._unaffected(), *(name for name in causes if name in self.non_descendants))

    def _rivals(self) -> dict[str, tuple[Name, ...]]:
        return {f"candidate {number}": members for number, members in enumerate(self.candidate_sets, 1)}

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
