"""A covariate's place around an exposure and an outcome."""

from enum import StrEnum


class Role(StrEnum):
    """A role in plain words. `z` is its name in the paper."""

    CONFOUNDER = "confounder"
    CAUSE_OF_OUTCOME = "cause of outcome"
    INSTRUMENT = "instrument"
    CHILD_OF_EXPOSURE = "child of exposure"
    INSTRUMENT_OR_CHILD = "instrument or child of exposure"
    POST = "mediator, collider or child of outcome"
    ISOLATED = "isolated"
    UNRESOLVED = "unresolved"
    SET_ASIDE = "set aside"

    @property
    def z(self) -> str:
        return dict(zip(Role, ["Z1", "Z4", "Z5", "Z7", "Z5,7", "POST", "Z8", "?", "-"], strict=True))[self]
