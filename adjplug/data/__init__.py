"""A user's frame as checked, typed columns, and the counts and covariances of those."""

from adjplug.data.columns import Column
from adjplug.data.names import Name, as_names, in_order, listing
from adjplug.data.table import Table, read_names, read_table

__all__ = ["Column", "Name", "Table", "as_names", "in_order", "listing", "read_names", "read_table"]
