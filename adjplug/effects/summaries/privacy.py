"""What a summary may show without pointing at a person."""

import numpy as np

from adjplug.data import Name, Table
from adjplug.data.regression import FEW_LEVELS

FEWEST_SHOWN = 11  # people behind a label, a mean or a bar


def nameable(table: Table, name: Name, people: np.ndarray) -> np.ndarray:
    """Which levels may be named, given the people in each. A column with many levels may be an identifier."""
    return (people >= FEWEST_SHOWN) & (len(people) <= FEW_LEVELS) & (name not in table.design.identifiers)


def is_small(people: np.ndarray) -> np.ndarray:
    return (people > 0.5) & (people < FEWEST_SHOWN - 0.5)
