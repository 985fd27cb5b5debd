"""From an effect to a paper: balance, sensitivity, figures and the report. They are the methods of `Effect`."""

from types import SimpleNamespace

from adjplug.effects.effect import Effect
from adjplug.writeup.figures import plot
from adjplug.writeup.grounds import baseline_of, grounds_of
from adjplug.writeup.report import report
from adjplug.writeup.sensitivity import Sensitivity, sensitivity
from adjplug.writeup.tables import balance, sample_sizes

__all__ = ["Sensitivity", "baseline_of", "grounds_of"]

Effect._write_up = SimpleNamespace(
    balance=balance, sample_sizes=sample_sizes, sensitivity=sensitivity, report=report, plot=plot
)
