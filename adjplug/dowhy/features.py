"""The set's terms as the columns that DoWhy's estimators fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
from dowhy.utils.encoding import Encoders

from adjplug.data import Column, Sampling, Table, Terms
from adjplug.data.labels import are_numbers, match_all
from adjplug.data.regression import scaled


class TermEncoders(Encoders):
    """DoWhy's propensity model is penalised and its matching is by distance, so units and labels must not matter.

    With `raw_modifiers`, the effect modifiers keep their units, in which users ask EconML for effects. Without, they
    have no features here: a regression makes its own products.
    """

    def __init__(self, terms: Terms, raw_modifiers: bool = False) -> None:
        self.terms, self.raw_modifiers = terms, raw_modifiers
        self.absorbed: str | None = None  # a column that the estimator allows for without features
        super().__init__()

    def reset(self) -> None:
        super().reset()
        self.fitted: dict[tuple, Terms] = {}

    def encode(self, data: pd.DataFrame, encoder_name: str) -> pd.DataFrame:
        if encoder_name == "treatment":
            return data
        raw = encoder_name == "effect_modifiers"
        if raw and not self.raw_modifiers:
            return data[[]]
        data = data[[name for name in data if name != self.absorbed]]
        features = {
            ":".join(map(str, term)) + (f"[{at}]" if at else ""): feature
            for term, block in self.blocks(data, raw).items()
            for at, feature in enumerate(block)
        }
        if raw:  # in place of its first feature, a number spans the same space
            features |= {name: data[name].to_numpy(float) for name in data if are_numbers(data[name].unique().tolist())}
        return pd.DataFrame(features, index=range(len(data)))

    def blocks(self, data: pd.DataFrame, raw: bool) -> dict[tuple, np.ndarray]:
        """Each term's features, by the levels and scales of the first frame that had these columns."""
        terms = self.fitted.get(key := (raw, *data))
        columns = {name: as_column(data[name], terms.bases[name].levels if terms else None, not terms) for name in data}
        table = Table(columns, None, None, Sampling.plain(len(data)))
        if terms is None:
            terms = self.terms.over(columns, table.sampling)
            terms = self.fitted[key] = terms if raw else scaled(table, terms)
        return terms.features(table.values)


def as_column(series: pd.Series, levels: tuple | None, is_new: bool) -> Column:
    """In the private frame, a category holds objects."""
    if levels is None and not (is_new and series.dtype.kind == "O"):
        values = series.to_numpy(float)
        return Column(values, unit=np.abs(values).max() or 1.0)
    codes, labels = pd.factorize(series, sort=True, use_na_sentinel=False)
    if levels is None or tuple(labels) == levels:
        return Column(codes, tuple(labels))
    return Column(np.take(match_all(labels.tolist(), levels, series.name, "The values asked for"), codes), levels)


def relabelled(terms: Terms, labels: dict) -> Terms:
    terms = terms.only(labels)
    bases = {labels[name]: basis for name, basis in terms.bases.items()}
    products = tuple((labels[a], labels[b]) for a, b in terms.products)
    return replace(terms, bases=bases, products=products, modifiers=tuple(map(labels.get, terms.modifiers)))
