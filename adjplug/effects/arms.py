"""Which values of the exposure an effect compares."""

from collections.abc import Hashable, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from adjplug.data import Column, Name, show
from adjplug.data.labels import are_numbers, baseline, baseline_first, match
from adjplug.errors import DataError


class Arms(NamedTuple):
    """Two of the exposure's levels, by their codes."""

    reference: int
    arm: int


class Dose(NamedTuple):
    """A numeric exposure, raised by `step`."""

    step: float = 1.0


def read_arms(name: Name, column: Column, arm: Hashable, reference: Hashable, options: str) -> Arms | Dose:
    """None stands for the usual choice. `options` names the two arguments, for a message that asks for them."""
    levels = column.levels
    if levels is None or (are_numbers(levels) and len(levels) > 2 and not names_levels(column, arm, reference)):
        return read_dose(name, arm, reference, options)
    return two_arms(name, levels, arm, reference, options)


def two_arms(name: Name, levels: Sequence[Hashable], arm: Hashable, reference: Hashable, options: str) -> Arms:
    of_arm, of_reference = (None if label is None else place_of(label, levels, name) for label in (arm, reference))
    if len(levels) == 2 and of_arm is None and of_reference is None:
        of_reference, of_arm = baseline_first(levels) or (None, None)
    elif len(levels) == 2:
        of_arm = 1 - (of_reference or 0) if of_arm is None else of_arm
        of_reference = 1 - of_arm if of_reference is None else of_reference
    elif of_reference is None:
        of_reference = baseline(levels)
    if of_arm is None or of_reference is None or of_arm == of_reference:
        raise DataError(f"The exposure {name!r} has the levels {show(levels)}. Name the two to compare with {options}.")
    return Arms(of_reference, of_arm)


def names_levels(column: Column, arm: Hashable, reference: Hashable) -> bool:
    """Whether a few numbers are arms: the frame calls them categories, or the user names some of them."""
    named = [label for label in (arm, reference) if label is not None]
    return column.unordered or (bool(named) and None not in match(set(named), column.levels or (), "the exposure"))


def read_dose(name: Name, arm: Hashable, reference: Hashable, options: str) -> Dose:
    if arm is None and reference is None:
        return Dose()
    if not (isinstance(arm, Real) and isinstance(reference, Real)) or arm == reference:
        raise DataError(f"The exposure {name!r} is a number. Give two different numbers as {options}, or neither.")
    return Dose(float(arm) - float(reference))


def place_of(label: Hashable, levels: Sequence[Hashable], name: Name) -> int:
    if (place := match([label], levels, name)[0]) is None:
        raise DataError(f"{label!r} is not an arm of {name!r}. Use one of {show(levels)}.")
    return place


def doses(column: Column) -> np.ndarray:
    return column.values.astype(float) if column.levels is None else column.by_level(column.levels)
