"""The curves and products that the data shows, as `Terms` for every model to share."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from adjplug.data import Basis, Column, Name, Sampling, Table, Terms
from adjplug.data.basis import product
from adjplug.data.regression import FEW_LEVELS, Design, link, regress
from adjplug.data.thinning import at_most
from adjplug.independence.curves import BendTest, fit_knots
from adjplug.independence.robust import REACH, score_test, squared_scores, standardised
from adjplug.progress import tick

PLAIN_BEND_ALPHA = 1e-6
PLAIN_BEND_SHARE = 0.25  # of what the line explains; a milder bend hides no dependence
FALSE_TERM_RISK = 0.01  # over all the curves tried, and over all the products
MOST_PASSES = 2
MOST_RESPONSES = 3  # a category is followed through its commonest levels
MOST_FACTOR_FEATURES = 320
MOST_SUSPECTS = 16  # products that one pass weighs
WIDEST_PRODUCT = 40
ROWS_PER_PRODUCT_FEATURE = 50
SHAPE_ROWS, SHAPE_WORK = 40_000, 2e9  # the most rows, and the most rows times features squared


def plain_curves(rows: Table, suspects: Collection[Name], responses: Collection[Name]) -> dict[Name, Basis]:
    """Bases for the numbers whose tie to a response is far from straight, without regard to other columns.

    A column that acts through its square looks unrelated, so this comes before any test.
    """
    numeric = [name for name in suspects if not rows.columns[name].discrete and name != rows.outcome]
    responses = [name for name in responses if rows.columns[name].size <= FEW_LEVELS]
    if not numeric or not responses:
        return {}
    sampling, found = rows.sampling, {}
    blocks = [response_features(rows.columns[name], sampling) for name in responses]
    test, owners = BendTest(np.vstack(blocks), sampling), np.repeat(np.arange(len(blocks)), list(map(len, blocks)))
    for name in numeric:
        p, bend, line = test(column := rows.columns[name])
        # The middle level of a category bends against any of its causes, so its levels are weighed together.
        beyond_line = np.bincount(owners, bend - PLAIN_BEND_SHARE * line)[owners] > 0
        if (bent := (p < PLAIN_BEND_ALPHA) & beyond_line).any():
            found[name] = Basis.of(column, sampling, fit_knots(column, test.responses[bent], sampling))
        tick(0)
    return found


def refine(table: Table, names: Sequence[Name], terms: Terms | None = None) -> Terms:
    """Terms for these covariates: those given, and any that explain what they leave of the exposure or the outcome."""
    terms, table, names = terms or Terms(), table.only(names), [name for name in names if name in table.columns]
    if set(names) <= set(terms.searched):
        return terms.only(names)
    width = sum(min(max(column.size - 1, 1), FEW_LEVELS) for column in table.columns.values())
    rows = at_most(table, min(SHAPE_ROWS, max(SHAPE_WORK / width**2, 10 * width))).as_seen()
    terms = terms.over({name: rows.columns[name] for name in names if rows.count([name])}, rows.sampling)
    for _ in range(MOST_PASSES):
        search = ShapeSearch(rows, terms)
        search.add_curves()
        search.add_products()
        tick(0)
        if search.terms is terms:
            break
        terms = search.terms
    return replace(terms, searched=tuple(names))


def response_features(column: Column, sampling: Sampling) -> np.ndarray:
    """With mean 0 and variance 1, and 0 where the value is missing."""
    if not column.discrete:
        return Basis.of(column, sampling)(column.values)
    indicators = np.where(column.values < 0, np.nan, commonest_levels(column, sampling))
    return np.vstack([response_features(Column(one, missing=column.missing), sampling) for one in indicators])


def commonest_levels(column: Column, sampling: Sampling) -> np.ndarray:
    """A row of indicators for each of a few levels."""
    sizes = np.bincount(column.values[column.known], sampling.counts[column.known], column.size)
    levels = np.argsort(-sizes, kind="stable")[: min(column.size - 1, MOST_RESPONSES)]
    return (column.values == levels[:, None]).astype(float)


def gram(features: np.ndarray) -> np.ndarray:
    """numpy halves the work when both sides of a product are one array."""
    return features @ features.T


class Leftover:
    """What a regression leaves of one column, scaled to variance one."""

    def __init__(self, design: Design, responses: np.ndarray, logistic: bool, sampling: Sampling) -> None:
        self.sampling, self.design, self.added = sampling, Design(design.dense), np.empty((0, len(sampling.counts)))
        fits = [regress(design, one, sampling.weights, design.prior(0.5, 0.5), logistic) for one in responses]
        self._keep(responses - link(design.scores(np.array([fit.slopes for fit in fits])), logistic)[0])
        self.information, self.covariance = fits[0].information, np.linalg.inv(fits[0].precision)

    def news(self, features: np.ndarray) -> np.ndarray:
        """What these features add to the regression's own, and to those taken out since."""
        features = features - self.design.scores(self.design.sums(features * self.information) @ self.covariance)
        return standardised(features - self._explained(features, self.added), self.sampling)

    def p_value(self, features: np.ndarray) -> float:
        return score_test(self.news(features), self.residuals, self.sampling)

    def take_out(self, features: np.ndarray) -> None:
        news = self.news(features)
        self.added = np.vstack([self.added, news])
        self._keep(self.residuals - self._explained(self.residuals, news))

    def _explained(self, values: np.ndarray, features: np.ndarray) -> np.ndarray:
        return (values * (self.sampling.weights / self.sampling.weights.sum())) @ features.T @ features

    def _keep(self, residuals: np.ndarray) -> None:
        self.residuals = residuals / np.sqrt(self.sampling.mean(residuals**2)).clip(1e-3)[:, None]


class ShapeSearch:
    """One pass. Each term that enters takes its part out of the residuals, so that a proxy does not enter after it."""

    def __init__(self, rows: Table, terms: Terms) -> None:
        self.rows, self.terms, self.sampling = rows, terms, rows.sampling
        narrow = [name for name in terms.bases if rows.columns[name].size <= FEW_LEVELS]
        self.lines = {name: self._line(name) for name in (rows.exposure, *narrow)}
        design = Design.of(rows, terms)
        with_exposure = (self._product((rows.exposure, name)) for name in terms.modifiers)
        self.of_exposure = self._leftover(design, rows.exposure)
        self.of_outcome = self._leftover(design.plus(self.lines[rows.exposure], *with_exposure), rows.outcome)

    @property
    def residuals(self) -> np.ndarray:
        return np.vstack([self.of_exposure.residuals, self.of_outcome.residuals])

    def add_curves(self) -> None:
        test = BendTest(self.residuals, self.sampling)
        numeric = [name for name, basis in self.terms.bases.items() if basis.levels is None]
        alpha = FALSE_TERM_RISK / max(len(numeric) * len(test.responses), 1)
        p_values = {name: test(self.rows.columns[name]).p.min() for name in numeric}
        for name in sorted((name for name in numeric if p_values[name] < alpha), key=p_values.__getitem__):
            column, known = self.rows.columns[name], self.terms.bases[name].knots.tolist()
            still_bent = BendTest(self.residuals, self.sampling)(column).p.min() < alpha
            if still_bent and len(knots := fit_knots(column, self.residuals, self.sampling, known)) > len(known):
                basis = Basis.of(column, self.sampling, knots)
                self.terms = replace(self.terms, bases={**self.terms.bases, name: basis})
                self.of_exposure.take_out(basis(column.values))
                self.of_outcome.take_out(basis(column.values))

    def add_products(self) -> None:
        exposure, terms = self.rows.exposure, self.terms
        present = [*terms.products, *((exposure, name) for name in terms.modifiers)]
        room = self.rows.size / ROWS_PER_PRODUCT_FEATURE - sum(len(self._product(pair)) for pair in present)
        suspects, alpha = self._suspect_pairs()
        for pair in [pair for pair in suspects if pair not in present and pair[::-1] not in present][:MOST_SUSPECTS]:
            features = self._product(pair)
            leftovers = [self.of_outcome] if exposure in pair else [self.of_outcome, self.of_exposure]
            if len(features) > room or all(leftover.p_value(features) >= alpha for leftover in leftovers):
                continue
            room -= len(features)
            for leftover in leftovers:
                leftover.take_out(features)
            if exposure in pair:
                self.terms = replace(self.terms, modifiers=(*self.terms.modifiers, pair[1]))
            else:
                self.terms = replace(self.terms, products=(*self.terms.products, pair))

    def _suspect_pairs(self) -> tuple[list[tuple[Name, Name]], float]:
        """Every pair's score test at once. Returns the pairs that pass, the clearest first, and the level."""
        widths = np.array([len(line) for line in self.lines.values()])
        names = [
            name for name, total in zip(self.lines, np.cumsum(widths), strict=True) if total <= MOST_FACTOR_FEATURES
        ]
        names = [name for name in names if len(self.lines[name])]
        if len(names) < 2:
            return [], 0.0
        widths = np.array([len(self.lines[name]) for name in names])
        lines = np.vstack([self.lines[name] for name in names], dtype=np.float32).clip(-REACH, REACH)
        squares, starts, counts = lines**2, np.cumsum(widths) - widths, self.sampling.weights.astype(np.float32)
        even, freedom, p = gram(squares * np.sqrt(counts)), np.outer(widths, widths), np.ones((len(names),) * 2)
        for at, residual in enumerate(self.residuals.astype(np.float32)):
            sums, seen = lines * (counts * residual) @ lines.T, gram(squares * (np.sqrt(counts) * residual))
            by_pair = np.add.reduceat(np.add.reduceat(squared_scores(sums, seen, even), starts, 0), starts, 1)
            by_pair[0] *= at >= len(self.of_exposure.residuals)  # the exposure, which is first, cannot explain itself
            p = np.minimum(p, chdtrc(freedom, by_pair))
        alpha = FALSE_TERM_RISK / (len(names) * (len(names) - 1) / 2)
        pairs = np.argwhere(np.triu((p < alpha) & (freedom <= WIDEST_PRODUCT), 1)).tolist()
        return [(names[a], names[b]) for a, b in sorted(pairs, key=lambda pair: p[pair[0], pair[1]])], alpha

    def _line(self, name: Name) -> np.ndarray:
        column = self.rows.columns[name]
        if column.size > FEW_LEVELS:
            return response_features(column, self.sampling)
        return Basis.of(column, self.sampling).whitened(column, self.sampling)(column.values)

    def _product(self, pair: tuple[Name, Name]) -> np.ndarray:
        return product(*(self.lines[name] for name in pair))

    def _leftover(self, design: Design, name: Name) -> Leftover:
        column = self.rows.columns[name]
        responses = commonest_levels(column, self.sampling) if column.discrete else self._line(name)
        return Leftover(design, responses, column.discrete, self.sampling)
