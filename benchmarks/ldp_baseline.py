"""Algorithm 1 with its tests asked one at a time of causal-learn: the baseline for LDP's speed."""

import numpy as np
from causallearn.utils.cit import CIT


def partition(array: np.ndarray, x: int, y: int, method: str, alpha: float = 0.005) -> dict[int, str]:
    """Column number -> Z-number. Each step stops at the first test that settles a column, and CIT caches the rest."""
    test = CIT(array, method)
    roles: dict[int, str] = {}

    def free(a: int, b: int, *given: int) -> bool:
        return test(a, b, given) > alpha

    def having(*labels: str) -> list[int]:
        return [z for z in roles if roles[z] in labels]

    for z in sorted(set(range(array.shape[1])) - {x, y}):
        if free(z, x) and free(z, y):
            roles[z] = "Z8"
        elif free(z, x) and not free(z, x, y):
            roles[z] = "Z4"
        else:
            roles[z] = "Z5,7" if not free(z, y) and free(z, y, x) else "?"
    for z in having("?"):
        if any(not free(z, z4) or free(z, z4, x, y) for z4 in having("Z4")):
            roles[z] = "POST"
    unlabelled = having("?")
    for z in unlabelled:
        if not free(z, y) and free(z, y, x, *(other for other in unlabelled if other != z)):
            roles[z] = "MIX"

    pool, unlabelled = having("MIX", "Z5,7"), having("?")
    if not pool or not unlabelled:
        return roles | dict.fromkeys(having("MIX"), "?")
    for z in unlabelled:
        partners = [m for m in pool if free(m, z) and not free(m, z, x)]
        roles |= {z: "Z1" if partners else "POST"} | dict.fromkeys(partners, "Z1,5")
    for m in having("MIX"):
        roles[m] = "Z1" if any(free(m, z) for z in having("Z1,5")) else "POST"
    if having("Z1,5"):
        roles |= dict.fromkeys(having("Z5,7"), "Z7")
    confounders = having("Z1")
    for z in having("Z1,5"):
        roles[z] = "Z1" if any(not free(z, z1) for z1 in confounders) else "Z5"
    return roles
