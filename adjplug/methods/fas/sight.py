"""What the trials see of the truth, to first order.

The truth is the outcome under each arm in each population. A trial's participants may be healthier or sicker than
their population, which lifts all arms alike on a relative scale, and some take another arm than they were assigned.

The outputs are the rows' arms, the participants' arms with full adherence, and then each printed result.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from adjplug.data import Table
from adjplug.methods.fas.cohorts import Cohorts
from adjplug.methods.fas.lineup import Printout
from adjplug.methods.fas.links import EDGE, Link
from adjplug.methods.fas.outcomes import Counts, Means, Results

NUDGE = 1e-6
UNPRINTED_LEVEL = 10.0  # the spread of the level that stands in for one which is not printed


class Sight(NamedTuple):
    """outputs = offset + slopes @ truth, and the directions in which other unknowns move them."""

    offset: np.ndarray
    slopes: np.ndarray  # (output, population, arm and split)
    by_trial: np.ndarray  # for what selection adds to one trial's truth: (trial, output, arm and split)
    lifts: np.ndarray  # (output, trial and split)
    doubts: np.ndarray  # of variance 1: which relative scale holds, and the levels that are not printed


def sight(results: Results, findings: list[Printout], cohorts: Cohorts, rows: Table, lifted: bool) -> Sight:
    scale, trials = results.scale, len(cohorts.sizes)
    depth = scale.observed.shape[1]
    width = len(results.arms) * depth
    outputs, targets = 2 * width + scale.observed.size, np.arange(width, 2 * width)
    offset, by_finding = np.zeros(outputs), np.zeros((len(findings), outputs, width))
    lifts, doubts = np.zeros((outputs, trials, depth)), np.zeros((outputs, 1 + len(findings)))
    in_arm = rows[rows.exposure] == results.arms[:, None]
    responses = rows.columns[rows.outcome].responses()
    for number, finding in enumerate(findings):
        own = np.flatnonzero(results.trial == number)
        weights = in_arm * cohorts.shares[cohorts.of_finding[number]] + EDGE * in_arm * cohorts.shares[0]
        level = responses @ weights.sum(0) / weights.sum()
        level = scale.encode(level) if isinstance(scale, Counts) else level
        moves = bool(finding.measure) or (lifted and len(own) > 1)  # a lone arm has nothing but its level to tell
        constant, slopes = view(scale, own, results.arm[own], finding, level, weights.sum(1), moves)
        seen = 2 * width + (own[:, None] * depth + np.arange(depth)).ravel()
        share = cohorts.sizes[number] if number < trials else 0.0
        places, parts = np.append(targets, seen), np.append(np.full(width, share), np.ones(len(seen)))
        offset[places] += parts * constant
        slopes = parts[:, None] * slopes
        by_finding[number, places] = slopes[:, :width]
        if finding.measure:
            doubts[places, 1 + number] = slopes[:, width] * UNPRINTED_LEVEL
        else:
            lifts[places, finding.trial] += slopes[:, width:-1]
            doubts[places, 0] += slopes[:, -1]
    slopes = np.einsum("fow,fp->opw", by_finding, np.eye(len(cohorts.shares))[cohorts.of_finding])
    slopes[:width, 0] = np.eye(width)
    by_trial = np.einsum("fow,ft->tow", by_finding, np.eye(trials)[cohorts.owners])
    return Sight(offset, slopes.reshape(outputs, -1), by_trial, lifts.reshape(outputs, -1), doubts)


def view(
    scale: Counts | Means,
    own: np.ndarray,
    arms: np.ndarray,
    finding: Printout,
    level: np.ndarray,
    shares: np.ndarray,
    moves: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """One finding's outputs as a line in its truth, its lift and the bend of its scale.

    The line touches where the arms differ as the finding has them and, if it `moves`, lie at the rows' `level`.
    """
    to_values, to_coordinates = plain_values(scale, finding)
    link = Link(
        finding.measure or ("hazard_ratio" if isinstance(scale, Counts) else "difference"), isinstance(scale, Counts)
    )
    unit = scale.sd if isinstance(scale, Means) and link.measure == "difference" else 1.0
    anchor = scale.encode(scale.unmixed(own, finding.taken[:, arms]))
    truth = np.tile(anchor.mean(0), (len(shares), 1))
    truth[arms], lift = anchor, np.zeros(len(level))
    if moves:
        links = link(to_values(truth))
        lift = link.lift(links, shares / shares.sum(), to_values(level))
        truth = to_coordinates(link.invert(links - lift))

    def outputs(inputs: np.ndarray) -> np.ndarray:
        count, bend = len(inputs), inputs[:, None, -1:]
        plain = actual = inputs[:, : truth.size].reshape(count, *truth.shape)
        if moves:
            actual = to_coordinates(
                link.invert(link(to_values(plain), bend) + unit * inputs[:, None, truth.size : -1], bend)
            )
        seen = scale.encode(finding.taken @ scale.decode(actual))
        return np.hstack([(plain if finding.measure else actual).reshape(count, -1), seen.reshape(count, -1)])

    at = np.concatenate([truth.ravel(), lift / unit, [0.0]])
    values = outputs(at + NUDGE * np.eye(len(at) + 1, len(at), -1))
    slopes = (values[1:] - values[0]).T / NUDGE
    if finding.measure:  # its made-up level is as likely as any
        at[truth.size :] = 0
    return values[0] - slopes @ at, slopes


def plain_values(scale: Counts | Means, finding: Printout) -> tuple[Callable, Callable]:
    """From coordinates to means, or to the risks that a relative effect is about; and back."""
    if isinstance(scale, Means):
        return scale.decode, scale.encode
    if finding.event in (None, scale.order[0]):
        return lambda angles: np.sin(angles / 2) ** 2, lambda risks: 2 * np.arcsin(np.sqrt(risks))
    return lambda angles: np.cos(angles / 2) ** 2, lambda risks: 2 * np.arccos(np.sqrt(risks))
