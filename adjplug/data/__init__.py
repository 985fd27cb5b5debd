"""A user's frame as checked, typed columns; how each enters a model; and their counts and covariances."""

from adjplug.data.basis import Basis, Terms
from adjplug.data.columns import Column
from adjplug.data.covariances import Covariances
from adjplug.data.design import StudyDesign
from adjplug.data.door import read_names, read_table
from adjplug.data.encoding import Encoding
from adjplug.data.frames import as_pandas
from adjplug.data.names import Name, as_names, in_order, listing, show, suggestion
from adjplug.data.sampling import Sampling
from adjplug.data.table import Table

__all__ = [
    "Basis",
    "Column",
    "Covariances",
    "Encoding",
    "Name",
    "Sampling",
    "StudyDesign",
    "Table",
    "Terms",
    "as_names",
    "as_pandas",
    "in_order",
    "listing",
    "read_names",
    "read_table",
    "show",
    "suggestion",
]
