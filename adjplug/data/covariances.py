"""Covariances of features, computed only when asked for and a few rows at a time."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from adjplug.data.design_effects import DesignEffects
from adjplug.data.encoding import Encoding
from adjplug.data.sampling import Sampling, sums_by
from adjplug.data.whitening import whiten_levels, whitener
from adjplug.progress import track

FEW_FEATURES = 128
GROUP_FEATURES = 16
LONG_TABLE = 100_000
MOST_SUMMED_FEATURES = 400
RESIDUE = 1e-11  # the share of a sum of squares that a subtraction may leave by mistake


class Covariances:
    """Covariances over the given rows, after each term's own features are made uncorrelated with variance one.

    For two numeric columns that is their correlation. A feature that is constant in these rows has all zeros.
    """

    def __init__(self, encoding: Encoding, rows: np.ndarray | None = None, progress: bool = False) -> None:
        self.encoding, self.progress = encoding, progress
        self._rows, self.size = rows, float(encoding.sampling.size(rows))
        self._whole: Covariances | None = None  # of all rows, if these are worked out from those
        self._dropped = np.empty(0, np.intp)  # and the rows to take out
        count = len(encoding.owners)
        self.varies = np.zeros(count)  # each feature's variance: one or zero
        self._slots = np.full(count, -1)  # each feature's column in `_known`, once it has been asked about
        self._known = np.empty((count, 0))

    @cached_property
    def sampling(self) -> Sampling:
        return self.encoding.sampling.within(self._rows)

    def within(self, rows: np.ndarray) -> "Covariances":
        """Over the rows of a mask. It is quicker to take the few others out of the sums of all."""
        part = Covariances(self.encoding, rows)
        if self._rows is None and len(self.encoding.owners) <= MOST_SUMMED_FEATURES and part.size > self.size / 2:
            part._whole, part._dropped = self, np.flatnonzero(~rows)
        return part

    @cached_property
    def _sums(self) -> np.ndarray:
        return with_constant(self.moments(range(len(self.encoding.widths)))[0]) * self.total_weight

    @cached_property
    def total_weight(self) -> float:
        sampling = self.encoding.sampling
        if sampling.is_plain:
            return self.size
        return float(sampling.weights.sum() if self._rows is None else sampling.weights @ self._rows)

    @cached_property
    def design_effects(self) -> DesignEffects | None:
        """Over all the table's rows. None where every row is worth one."""
        sampling = self.encoding.sampling
        return None if sampling.units is None and sampling.expansion is None else DesignEffects(self.encoding)

    @cached_property
    def effective_size(self) -> float:
        """The independent rows that would tell as much about the tie between the exposure and the outcome."""
        if self.design_effects is None:
            return self.size
        x, y = self.encoding.table.pair
        return self.size * self.design_effects.shares([x], y).item()

    def between(self, some: Sequence[int], others: Sequence[int]) -> np.ndarray:
        """A row per feature of `some` and a column per feature of `others`, which should be the shorter list."""
        rows, anchors = self.encoding.features(some), self.encoding.features(others)
        slots = self._slots_for(anchors)
        block = self._known[rows[:, None], slots]
        if (unknown := np.isnan(block)).any():
            owners = self.encoding.owners
            wanted = set(owners[anchors[unknown.any(axis=0)]].tolist())
            self._compute(sorted(wanted), sorted(set(owners[rows[unknown.any(axis=1)]].tolist()) - wanted))
            block = self._known[rows[:, None], slots]
        return block

    def among(self, terms: Sequence[int]) -> np.ndarray:
        return self.between(terms, terms)

    def condensed(self, terms: Sequence[int]) -> tuple[np.ndarray, list[int], list[int]]:
        """As `among`, but a term far wider than the others keeps only the mixes of its features that they are tied to.

        Returns the covariance, each term's width in it, and how many features each has lost. Those are uncorrelated
        with all that is left, so they change no regression but for its degrees of freedom.
        """
        widths, idle = [self.encoding.widths[term] for term in terms], [0] * len(terms)
        if (wide := self.encoding.dominant(terms)) is None:
            return self.among(terms), widths, idle
        others, at = [term for term in terms if term != wide], terms.index(wide)
        ties = self.between([wide], others)
        ties = ties[self.varies[self.encoding.features([wide])] > 0]
        mixes = np.asarray(np.linalg.qr(ties, mode="r")) if len(ties) else np.zeros((1, ties.shape[1]))
        widths[at], idle[at] = len(mixes), max(len(ties) - len(mixes), 0)
        block = np.block([[self.among(others), mixes.T], [mixes, np.eye(len(mixes)) * (len(ties) > 0)]])
        order = np.insert(np.arange(ties.shape[1]), sum(widths[:at]), np.arange(ties.shape[1], len(block)))
        return block[order[:, None], order], widths, idle

    def each_where_known(self, many: Sequence[int], anchors: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """For terms of one width, the correlations among the anchors' features and each one's, over the rows that have
        it; and the people in those rows.

        A gap is all zeros, so it is only the anchors' own sums that the other rows must be taken out of.
        """
        encoding, width, own = self.encoding, self.encoding.width(anchors), self.encoding.widths[many[0]]
        products, squares = self.moments(anchors, many)
        held = np.append(np.arange(width), -1)[:, None]  # the constant comes last
        sums = np.empty((len(many), width + own + 1, width + own + 1))
        sums[:, held, held.T] = with_constant(products[:width])
        sums[:, width:-1, held[:, 0]] = across = products[width:].reshape(len(many), own, -1)
        sums[:, held[:, 0], width:-1], sums[:, width:-1, width:-1] = across.mT, squares[len(anchors) :]
        lost, gaps = np.zeros_like(sums), [encoding.rows_without(term) for term in many]
        gaps = gaps if self._rows is None else [rows[self._rows[rows]] for rows in gaps]
        lost[:, held, held.T] = [encoding.sums(anchors, rows) for rows in gaps]
        sums = subtract(sums * self.total_weight, lost)
        scatter = scatter_of(sums)
        spreads = np.sqrt(np.maximum(scatter.diagonal(axis1=1, axis2=2), 1e-100))
        sizes = self.size - np.array([encoding.sampling.counts[rows].sum() for rows in gaps])
        return scatter / (spreads[:, :, None] * spreads[:, None]), sizes

    def prepare(self, terms: Sequence[int], against: Sequence[int]) -> None:
        """Compute in one pass what later questions would each take a pass for. With few terms, that is everything."""
        narrow = [term for term in terms if not self.encoding.is_wide(term)]
        is_few = self.encoding.width(narrow) <= FEW_FEATURES
        self.between(terms, narrow if is_few else [term for term in against if not self.encoding.is_wide(term)])

    def _slots_for(self, features: np.ndarray) -> np.ndarray:
        if len(features) and self._slots[features].min() < 0:
            new = np.unique(features[self._slots[features] < 0])
            self._slots[new] = self._known.shape[1] + np.arange(len(new))
            self._known = np.hstack([self._known, np.full((len(self._slots), len(new)), np.nan)])
        return self._slots[features]

    def _compute(self, anchors: list[int], rest: list[int]) -> None:
        """Fill in the covariances of the anchors with each other and with the rest."""
        terms, width = anchors + rest, self.encoding.width(anchors)
        products, squares = self.moments(anchors, rest)
        means = products[:, -1]
        covariance = products[:, :-1] - np.outer(means, means[:width])

        scales, blocks = np.ones(len(means)), []  # one number whitens a single feature
        for term, span, square in zip(terms, self.encoding.spans(terms), squares, strict=True):
            if len(square) > 1:
                blocks.append((term, span, square))
            else:
                variance = square.item() - means.item(span.start) ** 2
                scales[span] = variance**-0.5 if variance > 1e-13 * square.item() else 0
        covariance *= np.outer(scales, scales[:width])
        varies = scales > 0
        for term, span, square in blocks:
            sides = [covariance, covariance.T] if span.stop <= width else [covariance]
            if self.encoding.is_wide(term):
                for side in sides:
                    side[span], varies[span] = whiten_levels(means[span], side[span])
            else:
                rotation = whitener(square - np.outer(means[span], means[span]))
                for side in sides:
                    side[span], varies[span] = rotation.T @ side[span], rotation.any(axis=0)

        features = self.encoding.features(terms)
        self.varies[features] = varies
        self._known[features[:, None], self._slots[features[:width]]] = covariance

    def moments(self, anchors: Sequence[int], rest: Sequence[int] = ()) -> tuple[np.ndarray, list[np.ndarray]]:
        """Means over the rows: of each feature times each anchor feature and one, and of each term times itself."""
        encoding, terms, total = self.encoding, [*anchors, *rest], max(self.total_weight, 1e-300)
        if self._whole is None:
            products, squares = self._sum_rows(anchors, rest)
            products /= total
            own = [products[span, span] for span in encoding.spans(anchors)]
            return products, [*own, *(np.divide(square, total, out=square) for square in squares)]
        features = np.append(encoding.features(terms), -1)
        lost = encoding.sums(terms, self._dropped)
        means = subtract(self._whole._sums[features[:, None], features], lost) / total
        return means[:-1, [*range(encoding.width(anchors)), -1]], [means[span, span] for span in encoding.spans(terms)]

    def _sum_rows(self, anchors: Sequence[int], rest: Sequence[int]) -> tuple[np.ndarray, list[np.ndarray]]:
        encoding, sampling = self.encoding, self.sampling
        width, spans = (
            encoding.width(anchors),
            dict(zip([*anchors, *rest], encoding.spans([*anchors, *rest]), strict=True)),
        )
        wide = [term for term in spans if encoding.is_wide(term)]
        at_once = not any(term in anchors for term in wide)  # the anchors with each other, in half the work
        groups = self._groups([term for term in (rest if at_once else spans) if term not in wide])
        widest = max(map(encoding.width, groups), default=0)
        products = np.zeros((width + encoding.width(rest), width + 1))
        squares = {term: np.zeros((encoding.widths[term],) * 2) for group in groups for term in group}
        # Sums of indicators over a chunk are exact in single precision, which is twice as fast.
        counting = sampling.is_plain and all(map(encoding.is_indicators, spans))
        for rows in track(list(encoding.chunks(width + widest)), "Covariances", show=self.progress):
            buffer = np.empty((width + 1 + widest, rows.stop - rows.start), np.float32 if counting else float)
            base, room = buffer[: width + 1], buffer[width + 1 :]
            encoding.encode(anchors, rows, base)
            base[width] = 1
            if not sampling.is_plain:
                base *= np.sqrt(sampling.weights[rows])
            if at_once:
                products[:width] += (base @ base.T)[:width]
            for term in wide:
                codes = encoding.columns[term].values[rows].clip(0).astype(np.intp)  # a gap joins the first level
                weighted = base if sampling.is_plain else base * base[width]
                products[spans[term]] += sums_by(codes, weighted, encoding.widths[term] + 1).T[1:]
            for group in groups:
                block = encoding.encode(group, rows, room[: encoding.width(group)])
                if not sampling.is_plain:
                    block *= base[width]
                with_base = block @ base.T
                for term, span in zip(group, encoding.spans(group), strict=True):
                    products[spans[term]] += with_base[span]
                    squares[term] += block[span] @ block[span].T
        return products, [squares[term] if term in squares else np.diag(products[spans[term], -1]) for term in rest]

    def _groups(self, terms: list[int]) -> list[list[int]]:
        """Runs of terms whose features stay in the processor's cache together."""
        groups: list[list[int]] = []
        room = 0
        for term in terms:
            if room <= 0:
                groups.append([])
                room = GROUP_FEATURES
            groups[-1].append(term)
            room -= self.encoding.widths[term]
        return groups


def with_constant(means: np.ndarray) -> np.ndarray:
    """The square of the anchors' `moments`, with a last row for the constant."""
    return np.vstack([means, np.append(means[:, -1], 1)])


def scatter_of(sums: np.ndarray) -> np.ndarray:
    """Sums of products about the means, from sums whose last feature is constant. Works on stacks."""
    return sums[..., :-1, :-1] - sums[..., :-1, -1:] * sums[..., -1:, :-1] / np.maximum(sums[..., -1:, -1:], 1e-100)


def subtract(sums: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """The sums over the other rows. A feature that only rounding lets vary in those becomes zero."""
    left = sums - lost
    varies = np.ones(sums.shape[:-1], bool)
    varies[..., :-1] = scatter_of(left).diagonal(0, -2, -1) > RESIDUE * sums.diagonal(0, -2, -1)[..., :-1]
    return left * (varies[..., :, None] & varies[..., None, :])
