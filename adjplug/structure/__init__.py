"""Causal structure fitted by score: DAGs over a few columns, and which columns seem to precede the exposure."""
