"""LDP's roles as boxes around the exposure and the outcome. Lengths are in points, and y runs down the page."""

from dataclasses import dataclass, field
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, Patch
from matplotlib.textpath import text_to_path

from adjplug.data import Name
from adjplug.graphs.roles import Role
from adjplug.plots.style import BLUE, GREY, INK, ORANGE, PALE, PLAIN_TEXT, Labels, label

BOX_WIDTH, GAP, PAD, LINE, FONT = 176, 12, 8, 18, 8.5
PAGE_WIDTH = 3 * BOX_WIDTH + 4 * GAP
ARROW_ROOM = 48
ABOVE = (Role.INSTRUMENT, Role.CONFOUNDER, Role.CAUSE_OF_OUTCOME)
BELOW = (Role.CHILD_OF_EXPOSURE, Role.POST, Role.ISOLATED)
UNPLACED = (Role.INSTRUMENT_OR_CHILD, Role.UNRESOLVED, Role.SET_ASIDE)
TITLES = {
    Role.POST: "Mediator, collider, child of outcome",
    Role.INSTRUMENT_OR_CHILD: "Instrument or child of exposure",
}
TIES = {  # role -> how it is joined to the exposure and to the outcome
    Role.INSTRUMENT: ("-|>", None),
    Role.CONFOUNDER: ("-|>", "-|>"),
    Role.CAUSE_OF_OUTCOME: (None, "-|>"),
    Role.CHILD_OF_EXPOSURE: ("<|-", None),
    Role.POST: ("<|-", "-"),
}
CHIPS: dict[str, dict[str, Any]] = {
    "adjust for": {"facecolor": BLUE, "edgecolor": BLUE},
    "witness": {"facecolor": ORANGE, "edgecolor": ORANGE, "linewidth": 1},
    "witness, in the set": {"facecolor": BLUE, "edgecolor": ORANGE, "linewidth": 1.8},
    "leave out": {"facecolor": "white", "edgecolor": "#BBBBBB", "linewidth": 0.6},
}


def chip_width(text: str) -> float:
    outline = text_to_path.get_text_width_height_descent(text, FontProperties(size=FONT), ismath=False)[0]
    return 1.03 * outline + PAD  # hinting widens text on a screen


@dataclass
class Box:
    """A role's columns, set like words in a paragraph."""

    role: Role
    width: float
    chips: list[tuple[float, float, str, str | None]] = field(default_factory=list)  # x, y, text, mark
    end: tuple[float, float] = (PAD, PAD + 1.4 * LINE)  # where the next chip would start

    @property
    def height(self) -> float:
        return self.end[1] + LINE / 2 + PAD / 2

    def add(self, text: str, mark: str | None) -> None:
        width = chip_width(text)
        x, y = self.end
        if self.chips and x + width > self.width - PAD:
            x, y = PAD, y + LINE
        self.chips.append((x + width / 2, y, text, mark))
        self.end = (x + width + 3, y)

    def draw(self, ax: Axes, left: float, top: float) -> None:
        ax.add_patch(FancyBboxPatch((left, top), self.width, self.height, "round,pad=0,rounding_size=5", color=PALE))
        title = TITLES.get(self.role, self.role.value.capitalize())
        ax.text(left + PAD, top + PAD + 3, title, va="center", size=8, weight="bold", color=INK)
        for x, y, text, mark in self.chips:
            frame = {"boxstyle": "round,pad=0.3", **CHIPS[mark]} if mark else None
            colour = GREY if not frame else "white" if frame["facecolor"] == BLUE else INK
            ax.text(left + x, top + y, text, ha="center", va="center_baseline", size=FONT, color=colour, bbox=frame)


@plt.rc_context(PLAIN_TEXT)  # type: ignore[operator]
def plot_roles(result: Any, *, most: int = 12, labels: Labels = None) -> Figure:
    """Each column in the box of its role, with the adjustment set and its witness marked.

    A box names its marked columns, then others up to `most` in all, and counts the rest. `labels` maps columns to the
    text to show for them.
    """
    marks = dict.fromkeys(result.adjustment_set or (), "adjust for")
    if result.adjustment_set is not None and result.evidence and result.evidence.witness is not None:
        witness = result.evidence.witness
        marks[witness] = "witness, in the set" if witness in marks else "witness"
    boxes = fill_boxes(result, marks, most, labels)

    def height(roles: tuple[Role, ...]) -> float:
        return max((boxes[role].height for role in roles if role in boxes), default=0)

    upper_edge = 48 + height(ABOVE)
    middle = upper_edge + (ARROW_ROOM if height(ABOVE) else LINE)
    lower_edge = middle + (ARROW_ROOM if height(BELOW) else LINE + GAP)
    corners: dict[Role, tuple[float, float]] = {}
    for column, (above, below) in enumerate(zip(ABOVE, BELOW, strict=True)):
        left: float = GAP + column * (BOX_WIDTH + GAP)
        corners |= {above: (left, upper_edge - height((above,))), below: (left, lower_edge)}
    bottom = lower_edge + height(BELOW) + (GAP if height(BELOW) else 0)
    for role in filter(boxes.__contains__, UNPLACED):
        corners[role] = (GAP, bottom)
        bottom += boxes[role].height + GAP

    figure = plt.figure(figsize=(PAGE_WIDTH / 72, (bottom + LINE) / 72))
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, PAGE_WIDTH), ylim=(bottom + LINE, 0))
    ax.set_axis_off()
    pair = draw_pair(ax, result, middle, labels)
    for role, box in boxes.items():
        left, top = corners[role]
        box.draw(ax, left, top)
        edge = upper_edge if role in ABOVE else lower_edge
        for end, style in zip(pair, TIES.get(role, (None, None)), strict=True):
            if style:
                start = min(max(end.get_position()[0], left + 0.3 * BOX_WIDTH), left + 0.7 * BOX_WIDTH)
                dashes = "--" if role is Role.POST else "-"
                join(ax, (start, edge), end, arrowstyle=style, color=GREY, linestyle=dashes)
    draw_captions(ax, result, {mark for box in boxes.values() for *_, mark in box.chips})
    return figure


def fill_boxes(result: Any, marks: dict[Name, str], most: int, labels: Labels) -> dict[Role, Box]:
    boxes = {}
    for role in Role:
        if names := [name for name in result.partition if result.partition[name] is role]:
            box = boxes[role] = Box(role, PAGE_WIDTH - 2 * GAP if role in UNPLACED else BOX_WIDTH)
            marked = [name for name in names if name in marks]
            shown = marked + [name for name in names if name not in marks][: max(most - len(marked), 0)]
            for name in shown:
                shortenings = (label(name, labels, longest) for longest in range(36, 5, -2))
                text = next(text for text in shortenings if chip_width(text) <= box.width - 2 * PAD)
                box.add(text, marks.get(name, "leave out"))
            if len(names) > len(shown):
                box.add(f"and {len(names) - len(shown):,} more", None)
    return boxes


def draw_pair(ax: Axes, result: Any, y: float, labels: Labels) -> list:
    frame = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": INK, "linewidth": 1.4}
    exposure, outcome = (
        ax.text(x, y, label(name, labels, 24), ha="center", va="center_baseline", size=10.5, weight="bold", bbox=frame)
        for x, name in [(0.27 * PAGE_WIDTH, result.exposure), (0.73 * PAGE_WIDTH, result.outcome)]
    )
    join(ax, exposure.get_position(), outcome, arrowstyle="-|>", color=INK, lw=1.6, patchA=exposure.get_bbox_patch())
    return [exposure, outcome]


def join(ax: Axes, start: tuple[float, float], end: Any, **style: Any) -> None:
    """An arrow that stops at the frame of the text `end`. It is drawn after the text, whose frame then has its size."""
    ax.annotate("", end.get_position(), start, arrowprops={"patchB": end.get_bbox_patch(), **style}, zorder=4)


def draw_captions(ax: Axes, result: Any, marks: set[str | None]) -> None:
    chosen = result.adjustment_set
    if chosen is None:
        title, basis = "No adjustment set", f"{result.verdict.capitalize()}, so the roles are tentative"
    else:
        title = f"Adjust for {len(chosen)} column{'s' * (len(chosen) > 1)}" if chosen else "Adjust for nothing"
        basis = {"supported": "Supported by the data", "compatible": "Compatible with the data"}.get(
            result.verdict, "Assuming no hidden confounders"
        )
    ax.text(GAP, 20, title, size=12, weight="bold", color=INK)
    ax.text(GAP, 35, f"{basis}; {result.rows_used:,} rows" if result.rows_used else basis, size=FONT, color=GREY)
    note = "Roles are the labels of LDP's partition. A line stands for a path, not necessarily a direct effect."
    ax.text(GAP, ax.get_ylim()[0] - PAD, note, size=7.5, color=GREY)
    if chosen is not None and marks:
        handles = [Patch(label=mark, **style) for mark, style in CHIPS.items() if mark in marks]
        ax.legend(handles=handles, loc="upper right", ncols=3, frameon=False, fontsize=FONT, borderaxespad=1)
