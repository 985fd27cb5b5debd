"""A user's frame as checked, typed columns; how each enters a model; and their counts and covariances."""

from adjplug.data.columns import Column
from adjplug.data.names import Name, as_names, in_order, listing, show
from adjplug.data.table import Table, read_names, read_table

__all__ = ["Column", "Name", "Table", "as_names", "in_order", "listing", "read_names", "read_table", "show"]
