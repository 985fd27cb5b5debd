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
MOST_WORDS = 60  # in a column of figures: units, months and days. Addresses and hexadecimal keys have more
MONTH_OR_DAY = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-zA-Z]{0,6}"
CURRENCY = r"[A-Z]{3} |[^\W\d]{1,3}(\$|\. )"
CAPTION = r"[^\W\d]+[ :=]+(?=-?\d+[.,]\d)"  # before a fraction, as in "BMI 23.4"
# A figure begins with its number, and a label such as "ward 3" does not. This only tells what to refuse.
FIGURE = re.compile(rf"({CURRENCY}|{CAPTION}|({MONTH_OR_DAY}\W+){{1,2}})?\W*\d")
NUMBERS, DATES = ("integer", "floating", "mixed-integer-float", "decimal"), ("date", "datetime")
SERIAL_NUMBER = re.compile(r"(\d[ -]?){9,}")  # more digits than a date has


def read_objects(name: Name, series: pd.Series, sampling: Sampling, as_labels: bool) -> Column:
    """Text, booleans, and numbers or dates that are kept as objects or as text."""
    try:
        codes, distinct = pd.factorize(series)
    except (TypeError, NotImplementedError):
        raise IdleColumnError("holds lists or other containers") from None
    labels = pd.Series(
        [None if isinstance(one, str | bytes) and not one.strip() else one for one in distinct.tolist()], dtype=object
    )
    content = types.infer_dtype(labels)
    is_text = content not in (*NUMBERS, *DATES, "boolean")  # times of day and the like count as their text
    long_text = is_text and len(labels) > MOST_CODES and not as_labels
    if long_text or content in NUMBERS:
        try:
            numbers = labels.astype(float)
        except (ValueError, TypeError):
            pass
        else:
            return replace(read_numbers(name, np.append(numbers, np.nan)[codes]), converted=True, from_text=is_text)
    if (long_text and content in ("string", "period")) or content in DATES:
        with suppress(ValueError, TypeError):
            return replace(read_days(np.append(as_days(labels), np.nan)[codes]), from_text=is_text)
    if is_text and not as_labels:
        check_not_figures(name, codes, labels, sampling)
    order = np.argsort(labels.map(str).to_numpy(object))
    return read_labels(np.append(np.argsort(order), -1)[codes], labels.iloc[order].tolist(), sampling, as_labels)


def check_not_figures(name: Name, codes: np.ndarray, labels: pd.Series, sampling: Sampling) -> None:
    """Refuse numbers and dates that could not be parsed, unless they make sound categories."""
    sizes = pd.Series(np.bincount(codes + 1, sampling.counts, len(labels) + 1)[1:])[labels.notna()]
    texts = labels.dropna().astype(str).astype(object).str.strip()
    figures = texts.str.match(FIGURE).astype(bool)
    if figures.sum() < 2 or (
        sizes[figures].sum() < sizes.sum() / 2 and figures.sum() <= max(MOST_CODES, len(texts) / 2)
    ):
        return
    if sizes.max() == 1 and texts.str.len().nunique() == 1 and texts.str.fullmatch(SERIAL_NUMBER).all():
        return
    if len({*re.findall(r"[^\W\d]+", " ".join(texts[figures].head(2_000)))}) > MOST_WORDS:
        return
    numbers = pd.to_numeric(texts, errors="coerce").reindex(labels.index)
    words = ~texts.str.contains(r"\d")
    spoilt = words.any() and numbers.count() > figures.sum() / 2  # unlike bands of age beside "unknown"
    if not spoilt and len(texts) <= max(FEW_LABELS, sizes.sum() / ROWS_PER_LABEL):
        return
    faults = pd.concat([texts[words], texts[numbers.isna() & ~words]])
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
