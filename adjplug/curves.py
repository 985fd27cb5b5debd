"""A name that stored effects on a time to an event carry."""

from adjplug.effects.effect import Effect


class SurvivalEffect(Effect):
    """No different from any other effect."""
