"""The set's terms as the columns that DoWhy's estimators fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
from dowhy.utils.encoding import Encoders

from adjplug.data import Column, Sampling, Table, Terms
from adjplug.data.regression import scaled


class TermEncoders(Encoders):
    """DoWhy's propensity model is penalised and its matching is by distance, so units and labels must not matter."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        super().__init__()

    def reset(self) -> None:
        super().reset()
        self.fitted: Terms | None = None

    def encode(self, data: pd.DataFrame, encoder_name: str) -> pd.DataFrame:
        if encoder_name != "observed_common_causes":
            return super().encode(data, encoder_name)
        known = self.fitted.bases if self.fitted else {}
        columns = {name: as_column(data[name], known[name].levels if known else None) for name in data}
        table = Table(columns, None, None, Sampling.plain(len(data)))
        self.fitted = self.fitted or scaled(table, self.terms.over(columns, table.sampling))
        features = {
            ":".join(map(str, term)) + (f"[{at}]" if at else ""): feature
            for term, block in self.fitted.features(table.values).items()
            for at, feature in enumerate(block)
        }
        return pd.DataFrame(features)


def as_column(series: pd.Series, levels: tuple | None) -> Column:
    """In the private frame, a category holds objects."""
    if series.dtype.kind != "O":
        values = series.to_numpy(float)
        return Column(values, unit=np.abs(values).max() or 1.0)
    categories = pd.Categorical(series, levels)
    return Column(np.asarray(categories.codes), tuple(categories.categories))


def relabelled(terms: Terms, labels: dict) -> Terms:
    terms = terms.only(labels)
    bases = {labels[name]: basis for name, basis in terms.bases.items()}
    products = tuple((labels[a], labels[b]) for a, b in terms.products)
    return replace(terms, bases=bases, products=products, modifiers=tuple(map(labels.get, terms.modifiers)))
