"""The errors and warnings that a caller may want to catch or filter by class."""


class DataError(ValueError):
    """The input cannot be used. The message names the column and the remedy."""


class NotIdentifiedError(ValueError):
    """An adjustment set is needed and none was found. The message names the ways forward."""


class AdjplugWarning(UserWarning):
    """The answer stands, with a caveat."""
