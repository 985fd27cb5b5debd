"""FAS: find an adjustment set by how well it predicts a trial (Triantafillou and Cooper, AAAI 2021).

Adjusting the observational rows for a set Z predicts what a trial would find. Each Z is scored by the probability
that its prediction gives to the trial's published results, beside the hypothesis that no set exists.

`api.fas` runs the steps in order, and docs/fas.md explains them.
"""

from adjplug.methods.fas.api import fas
from adjplug.methods.fas.result import FASResult
from adjplug.methods.fas.trials.trial import Trial

__all__ = ["FASResult", "Trial", "fas"]
