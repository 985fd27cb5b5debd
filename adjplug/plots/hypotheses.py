"""FAS's hypotheses: how probable each is, and what each would estimate."""

from collections.abc import Hashable
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from adjplug.data import listing
from adjplug.data.labels import baseline
from adjplug.effects.measures import percent
from adjplug.plots.forest import MARGIN_ROWS, ROW_INCHES, STYLE, draw_forest
from adjplug.plots.style import BLUE, GREY, INK, RED, Labels, label

MOST_CONTRASTS = 6
LONGEST_SET = 40  # characters
VERDICTS = {
    "supported": "Supported: the set in blue reproduces the trial",
    "compatible": "Compatible: the set in blue agrees with the trial",
    "none_exists": "No adjustment set reproduces the trial",
    "undetermined": "Undetermined: no single set can be trusted",
}


@plt.rc_context(STYLE)  # type: ignore[operator]
def plot_hypotheses(
    result: Any,
    *,
    most: int = 5,
    measure: str = "difference",
    reference: Hashable = None,
    level: float = 0.95,
    labels: Labels = None,
) -> Figure:
    """The probabilities of the `most` probable sets and of "no set exists", above a forest plot for each contrast.

    `measure`, `reference` and `level` are those of `result.contrast`. `labels` maps columns to the text to show.
    """
    sets = result.ranking.dropna(subset="set").head(most)
    effects = result.comparison(measure, reference=reference, level=level, sets=most)
    if result.levels is not None and len(result.levels) == 2:  # the other level's panel would mirror this one
        effects = effects[effects["outcome"] != result.levels[baseline(result.levels) or 0]]
    contrasts = [rows for _, rows in effects.groupby(["arm", "outcome"], sort=False)]
    title = VERDICTS[result.verdict]
    if len(contrasts) > MOST_CONTRASTS:
        title, contrasts = f"{title} ({MOST_CONTRASTS} of {len(contrasts)} contrasts)", contrasts[:MOST_CONTRASTS]
    looks = {  # a set's name in the result's tables -> its text and its colour
        name: (set_text(members, sets["set"].iloc[0], labels), BLUE if members == result.adjustment_set else GREY)
        for name, members in zip(sets["hypothesis"], sets["set"], strict=True)
    }

    heights = [len(sets) + 2, *map(len, contrasts)]
    size = (7.5, ROW_INCHES * (sum(heights) + MARGIN_ROWS * len(heights) + 1))
    figure, axes = plt.subplots(len(heights), figsize=size, height_ratios=heights, layout="constrained", squeeze=False)
    figure.suptitle(title, x=0.01, ha="left", size=12, weight="bold", color=INK)
    bars = [(*looks[name], chance) for name, chance in zip(sets["hypothesis"], sets["probability"], strict=True)]
    if (rest := 1 - result.no_set_probability - sets["probability"].sum()) > 1e-6:
        bars.append(("all other sets", "#CCCCCC", rest))
    draw_bars(axes[0, 0], [*bars, ("no set exists", RED, result.no_set_probability)])
    for ax, rows in zip(axes[1:, 0], contrasts, strict=True):
        draw_forest(ax, rows, looks, ratio="ratio" in measure)
        arm, control, event = (label(value, None) for value in rows.iloc[0][["arm", "reference", "outcome"]])
        exposure, outcome = label(result.exposure, labels), label(result.outcome, labels)
        ax.set_title(f"{exposure}: {arm} against {control}")
        what = f"the mean of {outcome}" if result.levels is None else f"P({outcome} = {event})"
        ax.set_xlabel(f"{measure.replace('_', ' ').capitalize()} for {what}, with {level:.0%} intervals")
    return figure


def set_text(members: tuple, first: tuple, labels: Labels) -> str:
    """A set's members or, where those are too many, how it differs from the most probable set."""
    texts = ["{" + ", ".join(label(name, labels) for name in members) + "}" if members else "the empty set"]
    if members == first:
        texts.append(f"first set, of {len(members)} columns")
    else:
        added, dropped = ([name for name in a if name not in b] for a, b in [(members, first), (first, members)])
        changes = [("with", added), ("without", dropped)]
        texts.append(
            "first set "
            + " ".join(f"{how} {listing(label(n, labels) for n in names)}" for how, names in changes if names)
        )
        texts.append("first set " + ", ".join(f"{how} {len(names)}" for how, names in changes if names))
    return next(text for text in texts if len(text) <= LONGEST_SET)


def draw_bars(ax: Axes, bars: list[tuple[str, str, float]]) -> None:
    texts, colours, chances = zip(*bars, strict=True)
    drawn = ax.barh(range(len(bars)), chances, 0.7, color=colours, tick_label=texts)
    ax.bar_label(drawn, list(map(percent, chances)), padding=3)
    ax.set(title="Probability of each hypothesis", xlim=(0, 1), ylim=(len(bars) - 0.4, -0.6))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
