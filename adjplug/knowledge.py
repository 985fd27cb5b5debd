"""What the user knows about the columns, apart from the rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from adjplug.data.names import Name, as_names, show
from adjplug.errors import DataError


@dataclass(frozen=True)
class Knowledge:
    pretreatment: tuple[Name, ...] = ()  # the exposure cannot affect these
    require: tuple[Name, ...] = ()  # every set holds these
    forbid: tuple[Name, ...] = ()  # no set holds these
    nothing_hidden: bool = False  # the assumption: `pretreatment` suffices or, without it, no common cause is hidden

    @classmethod
    def read(cls, *, assume_no_hidden_confounders: Any = False, **columns: Any) -> Self:
        """From the options of `ldp` or `fas`, checked against each other."""
        if not isinstance(assume_no_hidden_confounders, bool | np.bool_):
            raise DataError(
                f"assume_no_hidden_confounders must be True or False, not {assume_no_hidden_confounders!r}."
            )
        lists: dict[str, Any] = {option: as_names(names) for option, names in columns.items()}
        knowledge = cls(**lists, nothing_hidden=bool(assume_no_hidden_confounders))
        if both := [name for name in knowledge.require if name in knowledge.forbid]:
            raise DataError(f"{show(both)} is both required and forbidden. Keep it in one of the two.")
        return knowledge

    @property
    def declared(self) -> tuple[Name, ...]:
        """The columns that the user vouches for as members of a set."""
        return tuple(name for name in as_names([*self.pretreatment, *self.require]) if name not in self.forbid)
