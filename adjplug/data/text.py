"""Columns of text and of other objects. Text that is mostly numbers or dates is read as those, or not at all."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api import types

from adjplug.data.columns import (
    MOST_CODES,
    Column,
    IdleColumnError,
    UnreadableColumnError,
    as_days,
    read_days,
    read_numbers,
    used_levels,
)
from adjplug.data.names import Name, show
from adjplug.data.sampling import Sampling

ROWS_PER_LABEL = 20  # with so many, adjusting for each value is sound whether it is a code or an amount
FEW_LABELS = 24
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DAY_NAME = "(mon|tue|wed|thu|fri|sat|sun)[a-z]*"
# This only tells what to refuse. Nothing is parsed by it.
FIGURE = re.compile(
    rf"(?=.*\d)([\W\d]|{MONTH}|{DAY_NAME}|(?<=\d)(t|e|st|nd|rd|th))+([^\W\d]{{1,7}}(/\w+)?\W*)?", re.IGNORECASE
)
SERIAL_NUMBER = re.compile(r"[\d -]+")


def read_objects(name: Name, series: pd.Series, sampling: Sampling, as_labels: bool) -> Column:
    """Text, booleans, and numbers or dates that are kept as objects or as text."""
    try:
        codes, distinct = pd.factorize(series)
    except (TypeError, NotImplementedError):
        raise IdleColumnError("holds lists or other containers") from None
    labels = pd.Series(
        [None if isinstance(one, str) and not one.strip() else one for one in distinct.tolist()], dtype=object
    )
    content = types.infer_dtype(labels)
    is_text = content in ("string", "mixed", "mixed-integer")
    long_text = is_text and len(labels) > MOST_CODES and not as_labels
    if long_text or content in ("integer", "floating", "mixed-integer-float", "decimal"):
        try:
            numbers = labels.astype(float)
        except (ValueError, TypeError):
            pass
        else:
            return replace(read_numbers(name, np.append(numbers, np.nan)[codes]), converted=True, from_text=is_text)
    if long_text or content in ("date", "datetime"):
        with suppress(ValueError, TypeError):
            return replace(read_days(np.append(as_days(labels), np.nan)[codes]), from_text=is_text)
    if is_text and not as_labels:
        check_not_figures(name, codes, labels, sampling)
    order = np.argsort(labels.map(str).to_numpy(object))
    return read_labels(np.append(np.argsort(order), -1)[codes], labels.iloc[order].tolist(), sampling, as_labels)


def check_not_figures(name: Name, codes: np.ndarray, labels: pd.Series, sampling: Sampling) -> None:
    """Refuse numbers and dates that could not be parsed, unless they make sound categories."""
    sizes = pd.Series(np.bincount(codes + 1, sampling.counts, len(labels) + 1)[1:])[labels.notna()]
    texts = labels.dropna().map(str).str.strip()
    figures = texts.map(lambda text: bool(FIGURE.fullmatch(text[:60])))
    if figures.sum() < 2 or (
        sizes[figures].sum() < sizes.sum() / 2 and figures.sum() <= max(MOST_CODES, len(texts) / 2)
    ):
        return
    if sizes.max() == 1 and texts.str.len().nunique() == 1 and texts.map(SERIAL_NUMBER.fullmatch).all():
        return
    words = ~texts.str.contains(r"\d")
    if not words.any() and len(texts) <= max(FEW_LABELS, sizes.sum() / ROWS_PER_LABEL):
        return
    numbers = pd.to_numeric(texts, errors="coerce").reindex(labels.index)
    faults = texts[words] if words.any() else texts[numbers.isna()]
    readable = None
    if sizes[numbers.notna()].sum() > sizes.sum() / 2:
        with suppress(IdleColumnError):
            readable = read_numbers(name, np.append(numbers, np.nan)[codes])
    raise UnreadableColumnError(
        f"is mostly numbers or dates, but holds {show(faults.head(3))}. Convert it, with NaN for what is unknown, "
        "or name it in categorical= if its values are labels",
        readable,
    )


def read_labels(codes: np.ndarray, labels: list, sampling: Sampling, as_labels: bool) -> Column:
    """Categories. Text that differs only in case or spaces is one level, and blank text is missing."""
    keys = [" ".join(label.split()).casefold() or None if isinstance(label, str) else label for label in labels]
    if len(set(keys) - {None}) == len(labels) <= MOST_CODES:
        return used_levels(codes, labels)
    sizes = np.bincount(codes.astype(np.intp) + 1, sampling.counts, len(labels) + 1)[1:]
    once = np.count_nonzero(sizes == 1)
    if once > MOST_CODES and once > 0.8 * np.count_nonzero(sizes):
        raise IdleColumnError("is an identifier or free text: its values hardly ever repeat")
    commonest = {keys[code]: code for code in np.argsort(sizes, kind="stable").tolist()} | {None: -1}
    merged = np.array([*map(commonest.get, keys), -1])
    spellings = [label for label, key, size in zip(labels, keys, sizes, strict=True) if key is not None and size]
    if len({key for key, size in zip(keys, sizes, strict=True) if size} - {None}) == 1 < len(spellings):
        if as_labels:  # such as the genotypes AA, Aa and aa
            return used_levels(codes, labels)
        raise UnreadableColumnError(
            f"has only {show(spellings)}, which is ambiguous. Name it in categorical= if those are different levels"
        )
    column = used_levels(merged[codes], labels)
    return replace(column, merged=column.size < len(spellings))
