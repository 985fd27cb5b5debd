"""Partial correlation: Fisher's z for two numbers, and Wilks's likelihood ratio where categories take part.

A category enters as its indicators, so its labels and their order do not matter. A column brings the bends of its
basis, and its products with the columns that are given. Under a design, each test counts its own share of the rows.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from adjplug.data import Covariances, Encoding
from adjplug.data.encoding import WIDE
from adjplug.data.whitening import NEGLIGIBLE, explained_by, inverse, whitener
from adjplug.independence.base import Findings, Test

FEWEST_SPARE_ROWS = 10
MOST_FEATURES = 2_000  # in one conditioning set


class LinearTest(Test):
    def __init__(self, encoding: Encoding, progress: bool = False) -> None:
        self.encoding, self.factors = encoding, {column for pair in encoding.factors.values() for column in pair}
        masks = {term: mask for term, mask in enumerate(encoding.gaps) if mask is not None}
        self.incomplete = frozenset(masks)
        self.all_rows = all_rows = Covariances(encoding, progress=progress)

        @lru_cache(maxsize=8)
        def complete_rows(gaps: frozenset[int]) -> Covariances:
            return all_rows.within(~np.logical_or.reduce([masks[i] for i in gaps]))

        self._complete_rows = complete_rows

    def covariances(self, columns: Sequence[int]) -> Covariances:
        """Covariances over the rows that have a value in each of these columns."""
        if self.incomplete and (gaps := self.incomplete.intersection(columns)):
            return self._complete_rows(gaps)
        return self.all_rows

    def expect(self, columns: Sequence[int], against: Sequence[int]) -> None:
        if self.incomplete.isdisjoint(against) and self.encoding.width(against) <= MOST_FEATURES:
            self.all_rows.prepare([column for column in columns if column not in self.incomplete], against)

    def run(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings:
        held = self.encoding.with_products(given)
        products = [p for p, pair in self.encoding.factors.items() if {*pair} & {*many} and {*pair} & {*given}]
        return self._credit(self._run_terms([*many, *products], one, held), many, products)

    def run_given_rest(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings:
        held = self.encoding.with_products(given)
        products = [term for term in self.encoding.products_within([*many, *given]) if term not in held]
        return self._credit(self._run_terms_given_rest([*many, *products], one, held), many, products)

    def _credit(self, findings: Findings, many: Sequence[int], products: Sequence[int]) -> Findings:
        """The findings for the columns alone, each with any stronger one for a product that holds it."""
        for at, term in enumerate(products, len(many)):
            for place in (many.index(column) for column in self.encoding.factors[term] if column in many):
                if findings.strength[at] > findings.strength[place]:
                    findings.p[place], findings.strength[place] = findings.p[at], findings.strength[at]
        return Findings(findings.p[: len(many)], findings.strength[: len(many)])

    def _run_terms(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings:
        if self.encoding.width(given) > MOST_FEATURES:
            return Findings.unknown(len(many))
        encoding, anchors = self.encoding, [one, *given]
        covariances, design = self.covariances(anchors), self.all_rows.design_effects
        shares = design.shares(many, one, given) if design else np.ones(len(many))
        apart = [at for at, term in enumerate(many) if term in self.incomplete or encoding.widths[term] > WIDE]
        if not apart:
            return self._run_on(covariances, many, one, given, shares)
        findings, batches, is_small = Findings.unknown(len(many)), defaultdict(list), encoding.width(anchors) <= WIDE
        if together := sorted(set(range(len(many))).difference(apart)):
            findings.fill(
                together, self._run_on(covariances, [many[at] for at in together], one, given, shares[together])
            )
        for at in apart:
            if is_small and (width := encoding.widths[many[at]]) <= WIDE:
                batches[width].append(at)
            else:
                own_rows = self.covariances([many[at], *anchors])
                findings.fill([at], self._run_on(own_rows, [many[at]], one, given, shares[[at]]))
        for batch in batches.values():
            findings.fill(
                batch, self._run_where_known(covariances, [many[at] for at in batch], one, given, shares[batch])
            )
        return findings

    def _run_on(
        self, covariances: Covariances, many: Sequence[int], one: int, given: Sequence[int], shares: np.ndarray
    ) -> Findings:
        encoding, first = self.encoding, 1 + len(given)
        terms = [one, *given, *many]
        if encoding.dominant(terms) is None or len(set(terms)) < len(terms):
            block = covariances.between(terms, terms[:first])
            widths, idle = [encoding.widths[term] for term in terms], [0] * len(terms)
            varies = covariances.varies[encoding.features(many)]
        else:
            block, widths, idle = covariances.condensed(terms)
            block, varies = block[:, : sum(widths[:first])], block.diagonal()[sum(widths[:first]) :]
        width, stop = widths[0], block.shape[1]
        of_one, of_given, of_many = slice(width), slice(width, stop), slice(stop, None)
        explained = explained_by(block[:, of_given], block[of_given, of_given]) if given else block[:, :0]
        with_one = block[:, of_one] - explained @ explained[of_one].T  # every feature's covariance with it, given those
        target, cross, explained = with_one[of_one], with_one[of_many], explained[of_many]
        spare = (covariances.size - encoding.width(given)) * shares
        if width == 1 and len(cross) == len(many) and not any(idle):
            return fisher_z(cross[:, 0], varies - np.square(explained).sum(axis=1), target[0], spare)
        findings = Findings.unknown(len(many))
        for batch, rows in by_width(widths[first:]):
            own = varies[rows][..., None] * np.eye(rows.shape[1]) - explained[rows] @ explained[rows].mT
            findings.fill(batch, wilks(cross[rows], own, target, spare[batch], np.take(idle, first + batch), idle[0]))
        return findings

    def _run_where_known(
        self, covariances: Covariances, many: Sequence[int], one: int, given: Sequence[int], shares: np.ndarray
    ) -> Findings:
        """Terms of one width, each on the rows that have it."""
        blocks, sizes = covariances.each_where_known(many, [*given, one])
        held, width = self.encoding.width(given), self.encoding.widths[one]
        if held:
            explained = explained_by(blocks[:, held:, :held], blocks[:, :held, :held])
            blocks = blocks[:, held:, held:] - explained @ explained.mT
        own, cross, target = blocks[:, width:, width:], blocks[:, width:, :width], blocks[:, :width, :width]
        return wilks(cross, own, target, (sizes - held) * shares)

    def _run_terms_given_rest(self, many: Sequence[int], one: int, given: Sequence[int]) -> Findings:
        """One inverse serves the whole batch."""
        columns = [one, *many, *given]
        covariances, findings = self.covariances(columns), Findings.unknown(len(many))
        if self.encoding.width(columns) > min(MOST_FEATURES, covariances.size - FEWEST_SPARE_ROWS):
            return findings
        block, (k, *widths), (idle_of_one, *idle) = covariances.condensed(columns)
        # The ridge leaves a column that the others determine with a negligible variance, so with no answer.
        precision = inverse(block[k:, k:] + NEGLIGIBLE / 1000 * np.eye(len(block) - k))
        slopes = precision @ block[k:, :k]
        unexplained = block[:k, :k] - block[:k, k:] @ slopes
        design = self.all_rows.design_effects
        shares = design.shares_given_rest(many, one, given) if design else None
        for batch, rows in by_width(widths[: len(many)]):
            own = np.linalg.inv(precision[rows[:, :, None], rows[:, None, :]])
            cross = own @ slopes[rows]
            spare = (
                covariances.size
                - self.encoding.width(columns[1:])
                + np.take(self.encoding.widths, np.take(many, batch))
            )
            spare = spare if shares is None else spare * shares[batch]
            other = unexplained + slopes[rows].mT @ cross
            findings.fill(batch, wilks(cross, own, other, spare, np.take(idle, batch), idle_of_one))
        return findings


def by_width(widths: Sequence[int]) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each width, the positions of the terms that have it and, a row for each, their features' positions."""
    starts = np.cumsum(widths) - widths
    batches = [(np.flatnonzero(np.equal(widths, width)), width) for width in set(widths)]
    return [(batch, starts[batch, None] + np.arange(width)) for batch, width in batches]


def fisher_z(covariance: np.ndarray, variance: np.ndarray, other_variance: np.ndarray, rows: Any) -> Findings:
    powered = (variance > NEGLIGIBLE) & (other_variance > NEGLIGIBLE) & (rows >= FEWEST_SPARE_ROWS)
    correlation = np.abs(covariance) / np.sqrt(np.maximum(variance * other_variance, NEGLIGIBLE**2))
    return Findings.from_chi_square((rows - 3) * np.arctanh(np.minimum(correlation, 1 - 1e-15)) ** 2, powered)


def wilks(
    cross: np.ndarray, own: np.ndarray, other: np.ndarray, rows: Any, idle: Any = 0, other_idle: int = 0
) -> Findings:
    """For stacks of blocks, from their canonical correlations, with Bartlett's correction.

    The idle features were left out of the blocks, as tied to nothing.
    """
    if cross.shape[1:] == (1, 1) and not np.any(idle + other_idle):
        return fisher_z(cross[:, 0, 0], own[:, 0, 0], other[..., 0, 0], rows)
    left, right = whitener(own), whitener(other)
    a, b = left.any(axis=-2).sum(axis=-1) + idle, right.any(axis=-2).sum(axis=-1) + other_idle
    ties = left.mT @ cross @ right
    correlations = np.linalg.norm(ties, axis=-2) if ties.shape[-1] == 1 else np.linalg.svd(ties, compute_uv=False)
    statistic = -(rows - 1 - (a + b + 1) / 2) * np.log(np.maximum(1 - correlations**2, 1e-15)).sum(axis=-1)
    return Findings.from_chi_square(statistic, a * b * (rows >= 2 * (a + b) + FEWEST_SPARE_ROWS))
