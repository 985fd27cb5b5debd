"""An effect that can draw its adjusted curves."""

from typing import Any, Self

from adjplug.effects.effect import Effect


class SurvivalEffect(Effect):
    """An effect on a time to an event."""

    @classmethod
    def of(cls, effect: Effect) -> Self:
        return cls(**vars(effect))

    def plot(self, **options: Any) -> Any:
        """Draw the adjusted curves as a matplotlib figure; `adjplug.plots.plot_curves` has the options."""
        from adjplug.plots import plot_curves  # matplotlib loads only when asked for

        return plot_curves(self, **options)
