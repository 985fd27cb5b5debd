"""What a trial's paper prints: its results, its baseline table, its adherence and its subgroups."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from math import exp
from typing import Any, Self

from adjplug.data import Name, show
from adjplug.data.labels import loosely
from adjplug.errors import DataError
from adjplug.methods.fas.trials.baseline import check_baseline
from adjplug.methods.fas.trials.cells import Reported
from adjplug.methods.fas.trials.findings import (
    ArmMean,
    ArmRisk,
    PrintedEffect,
    by_arm,
    check_adherence,
    check_counts,
    check_effect,
    check_mean,
    check_measure,
    check_risk,
    normal_quantile,
    with_interval,
)
from adjplug.methods.fas.trials.printed import as_count, as_mapping


@dataclass(frozen=True, init=False, repr=False)
class Trial:
    """A randomized trial's published results. docs/trials.md lists every form.

    Parameters
    ----------
    counts : mapping or DataFrame
        Each arm's participants per outcome level. A frame has a row per arm.
    marginals : mapping or DataFrame, optional
        The participants at baseline. Each covariate has one of these, for all arms together or as `{arm: ...}`:

        - counts or shares per level, where 0 marks an exclusion criterion: `{"no": 420, "yes": 0}`;
        - counts or shares per range: `{"<40": 0.4, "40-79": 0.6}`, or `{(20, 40): 0.4, (40, 80): 0.6}`;
        - a mean and a standard deviation: `(44.1, 16.1)` or `"44.1 (16.1)"`;
        - a median and quartiles: `{"median": 53, "iqr": (46, 61)}` or `"53 (46-61)"`;
        - for a yes/no column, those with yes: `"123 (45%)"`.
    adherence : mapping, optional
        For intention-to-treat results, the share of each arm who took what they were assigned. 1 for an unnamed arm.
    subgroups : mapping, optional
        `{column: {label: results}}`, where the results are in this trial's form or are a `Trial` of any form.

    Examples
    --------
    >>> Trial({"drug": {"yes": 19, "no": 184}, "placebo": {"yes": 10, "no": 207}}, marginals={"age": (44, 16)}).sizes
    {'drug': 203, 'placebo': 217}
    """

    # One of `counts`, `means`, `effect` and `risks` holds the results.
    counts: dict[Hashable, dict[Hashable, int]] = field(default_factory=dict)
    means: dict[Hashable, ArmMean] = field(default_factory=dict)
    marginals: dict[Name, Reported] = field(default_factory=dict)
    effect: PrintedEffect | None = None
    risks: dict[Hashable, ArmRisk] = field(default_factory=dict)
    event: Hashable | None = None  # the outcome level that the risks or the effect are about
    adherence: dict[Hashable, float] = field(default_factory=dict)
    subgroups: dict[Name, dict[Hashable, "Trial"]] = field(default_factory=dict)
    enrolled: dict[Hashable, int] | int | None = None  # by arm or in all, where the results do not say

    def __init__(self, counts: Any, *, marginals: Any = None, adherence: Any = None, subgroups: Any = None) -> None:
        arms = as_mapping(counts, "The trial's counts", "{arm: {outcome level: participants}}")
        vars(self).update(vars(self.restore(counts={arm: check_counts(arm, row) for arm, row in arms.items()})))
        self._complete(None, marginals, adherence, subgroups, Trial)

    @classmethod
    def from_means(cls, arms: Any, *, marginals: Any = None, adherence: Any = None, subgroups: Any = None) -> Self:
        """A trial with a continuous outcome.

        Parameters
        ----------
        arms : mapping or DataFrame
            Each arm's mean, standard deviation and participants.
        marginals, adherence, subgroups : mapping, optional
            As in `Trial`.

        Examples
        --------
        >>> Trial.from_means({"drug": (5.1, 2.0, 150), "placebo": (4.2, 2.1, 148)}).sizes
        {'drug': 150, 'placebo': 148}
        """
        arms = as_mapping(arms, "The trial's means", "{arm: (mean, sd, participants)}")
        trial = cls.restore(means={arm: check_mean(arm, row) for arm, row in arms.items()})
        return trial._complete(None, marginals, adherence, subgroups, cls.from_means)

    @classmethod
    def from_effect(
        cls,
        measure: str,
        estimate: float,
        interval: Any = None,
        *,
        standard_error: float | None = None,
        level: float = 0.95,
        arm: Hashable,
        reference: Hashable,
        event: Hashable | None = None,
        participants: Any = None,
        marginals: Any = None,
        adherence: Any = None,
        subgroups: Any = None,
    ) -> Self:
        """A trial that prints one effect.

        Parameters
        ----------
        measure : str
            "difference", "ratio", "odds_ratio" or "hazard_ratio", or a usual spelling such as "RR".
        estimate : float
            The effect. A difference of risks is a share: -0.05 for five points fewer.
        interval : (low, high), optional
            Its confidence interval.
        standard_error : float, optional
            In place of the interval: that of the difference, or of the ratio's logarithm.
        level : float
            The confidence level of the interval, and of the subgroups' intervals.
        arm, reference
            The exposure's levels that the effect compares.
        event : optional
            The outcome level that the effect is about.
        participants : int or mapping, optional
            The trial's size, in all or by arm.
        marginals, adherence, subgroups : mapping, optional
            As in `Trial`. A subgroup's result is `(estimate, (low, high))`.

        Examples
        --------
        >>> Trial.from_effect("HR", 0.69, (0.54, 0.89), arm="drug", reference="placebo")
        Trial(hazard ratio 0.69 (95% CI 0.537 to 0.886) for 'drug' against 'placebo')
        """
        measure = check_measure(measure)
        if not all(isinstance(label, Hashable) for label in (arm, reference, event)):
            raise DataError("`arm`, `reference` and `event` must each be one label.")
        if arm is None or reference is None or loosely(arm) == loosely(reference):
            raise DataError(f"`arm` is {arm!r} and `reference` is {reference!r}. Name the two arms that are compared.")
        effect = PrintedEffect(
            measure, *check_effect(measure, estimate, interval, standard_error, level), arm, reference, event
        )

        def alike(row: Any) -> Trial:
            found = with_interval(row, "The effect")
            return cls.from_effect(measure, *found, level=level, arm=arm, reference=reference, event=event)

        return cls.restore(effect=effect, event=event)._complete(participants, marginals, adherence, subgroups, alike)

    @classmethod
    def from_risks(
        cls,
        arms: Any,
        *,
        level: float = 0.95,
        event: Hashable | None = None,
        participants: Any = None,
        marginals: Any = None,
        adherence: Any = None,
        subgroups: Any = None,
    ) -> Self:
        """A trial that prints each arm's risk with an interval, such as a Kaplan-Meier estimate.

        Parameters
        ----------
        arms : mapping or DataFrame
            Each arm's `(risk, (low, high))`, as shares. A frame has a row per arm, and those three columns.
        level, event, participants : optional
            As in `from_effect`.
        marginals, adherence, subgroups : mapping, optional
            As in `Trial`.

        Examples
        --------
        >>> trial = Trial.from_risks({"drug": (0.42, (0.35, 0.49)), "placebo": (0.56, (0.50, 0.62))})
        >>> round(trial.risks["drug"].n)
        190
        """
        arms = as_mapping(arms, "The trial's risks", "{arm: (risk, (low, high))}")
        if not isinstance(event, Hashable):
            raise DataError("`event` must be one label.")
        trial = cls.restore(risks={arm: check_risk(arm, row, level) for arm, row in arms.items()}, event=event)
        return trial._complete(
            participants, marginals, adherence, subgroups, lambda row: cls.from_risks(row, level=level, event=event)
        )

    @classmethod
    def restore(cls, **fields: Any) -> Self:
        """From the fields of a trial that was checked before."""
        trial = object.__new__(cls)
        empty: dict = {name: {} for name in ("counts", "means", "marginals", "risks", "adherence", "subgroups")}
        vars(trial).update(empty | fields)
        return trial

    def _complete(
        self, participants: Any, marginals: Any, adherence: Any, subgroups: Any, alike: Callable[[Any], "Trial"]
    ) -> Self:
        """Add what every form shares. `alike` reads a subgroup's results in this trial's form."""
        if not self.arms:
            raise DataError("The trial has no arms. Give the results of at least one.")
        vars(self).update(enrolled=check_enrolled(participants, self.arms))
        vars(self).update(
            marginals=check_baseline(marginals, {arm: self.sizes.get(arm) for arm in self.arms}, self.participants),
            adherence=check_adherence(adherence, self.arms),
            subgroups=check_subgroups(subgroups, self, alike),
        )
        return self

    @property
    def arms(self) -> tuple[Hashable, ...]:
        """The arms' labels; an effect's reference first."""
        return (self.effect.reference, self.effect.arm) if self.effect else (*self.counts, *self.means, *self.risks)

    @property
    def sizes(self) -> dict[Hashable, int]:
        """The participants in each arm; empty if that is unknown."""
        if isinstance(self.enrolled, dict):
            return dict(self.enrolled)
        return {arm: sum(row.values()) for arm, row in self.counts.items()} or {a: m.n for a, m in self.means.items()}

    @property
    def participants(self) -> int | None:
        """The participants in all arms, if that is known."""
        return self.enrolled if isinstance(self.enrolled, int) else sum(self.sizes.values()) or None

    def __repr__(self) -> str:
        parts = [
            *([describe(self.effect)] if self.effect else []),
            *(f"{arm!r}: {row}" for arm, row in self.counts.items()),
            *(f"{arm!r}: mean {row.mean:g}, sd {row.sd:g}, n {row.n}" for arm, row in self.means.items()),
            *(f"{arm!r}: risk {row.risk:g}, as precise as n {row.n:.0f}" for arm, row in self.risks.items()),
            self.event is not None and f"event {self.event!r}",
            self.participants and f"{self.participants:,} participants",
            self.adherence and f"adherence {self.adherence}",
            self.marginals and f"baseline {show(list(self.marginals))}",
            self.subgroups and f"subgroups by {show(list(self.subgroups))}",
        ]
        return f"Trial({'; '.join(str(part) for part in parts if part)})"


def describe(effect: PrintedEffect) -> str:
    measure, estimate, error, arm, reference, _ = effect
    margins = [sign * normal_quantile(0.95) * error for sign in (-1, 1)]
    if measure == "difference":
        ends = [f"{estimate + margin:.4g}" for margin in margins]
    else:
        ends = [f"{estimate * exp(min(margin, 700)):.3g}" for margin in margins]
    return f"{measure.replace('_', ' ')} {estimate:g} (95% CI {' to '.join(ends)}) for {arm!r} against {reference!r}"


def check_enrolled(given: Any, arms: tuple[Hashable, ...]) -> dict[Hashable, int] | int | None:
    if given is None:
        return None
    if not hasattr(given, "keys"):
        if (total := as_count(given, "`participants`")) < len(arms):
            raise DataError(f"`participants` is {given!r}. Give the size of the whole trial, or leave it out.")
        return total
    named = by_arm(as_mapping(given, "`participants`", "{arm: participants}"), arms, "`participants`")
    sizes = {arm: as_count(named.get(arm, 0), f"The size of arm {arm!r}") for arm in arms}
    if not all(sizes.values()):
        raise DataError(f"`participants` needs the size of each of {show(arms)}, or one total.")
    return sizes


def check_subgroups(given: Any, parent: Trial, alike: Callable[[Any], Trial]) -> dict[Name, dict[Hashable, Trial]]:
    checked: dict[Name, dict[Hashable, Trial]] = {}
    for column, rows in as_mapping({} if given is None else given, "`subgroups`", "{column: {label: results}}").items():
        if not (rows := as_mapping(rows, f"The subgroups of {column!r}", "{label: results}")):
            raise DataError(f"The subgroups of {column!r} are empty. Give the results of at least one.")
        checked[column] = {}
        for label, row in rows.items():
            try:
                checked[column][label] = as_part(row if isinstance(row, Trial) else alike(row), parent)
            except DataError as error:
                raise DataError(f"In the subgroup {label!r} of {column!r}: {error}") from None
    return checked


def as_part(part: Trial, parent: Trial) -> Trial:
    """A subgroup's trial, with its arms labelled as the parent's are."""
    if part.subgroups:
        raise DataError("It has subgroups of its own. Add a column that crosses the two, and name its levels.")
    own = {label: arm for arm, label in by_arm({arm: arm for arm in part.arms}, parent.arms, "It").items()}
    fields = dict(vars(part))
    for name in ("counts", "means", "risks", "adherence", "enrolled"):
        if isinstance(fields.get(name), Mapping):
            fields[name] = {own[arm]: row for arm, row in fields[name].items()}
    if part.effect:
        fields["effect"] = part.effect._replace(arm=own[part.effect.arm], reference=own[part.effect.reference])
    part = Trial.restore(**fields)
    pairs = [(part.participants, parent.participants), *((n, parent.sizes.get(arm)) for arm, n in part.sizes.items())]
    if any(some and whole and some > whole for some, whole in pairs):
        raise DataError("It has more participants than the trial, in all or in an arm. Check its numbers.")
    return part
