"""Terms as the text of a statsmodels formula. r_bridge/R/formula.R writes the same terms for R."""

from collections.abc import Collection, Sequence
from keyword import iskeyword
from unicodedata import normalize

import numpy as np

from adjplug.data.basis import Basis, Terms
from adjplug.data.names import Name


def right_side(members: Sequence[Name], terms: Terms, categorical: Collection[Name], hides_c: bool) -> list[str]:
    """`hides_c` says that a column called C hides the function of that name."""
    lines, written = {}, []
    for name in members:
        basis, line = terms.bases.get(name, Basis()), quoted(name)
        if name in categorical:
            line = f"{line}.astype(object)" if hides_c else f"C({line})"
        elif basis.converted:
            line = f"__import__('adjplug').as_numbers({line})"
        lines[name] = line
        written += [line, *(f"{line}.clip({knot!r})" for knot in short_knots(basis))]
    return [*written, *(f"{lines[a]}:{lines[b]}" for a, b in terms.products)]


def short_knots(basis: Basis) -> list[float]:
    """Rounded to a thousandth of the smallest gap between points."""
    gap = np.diff(basis.points).min(initial=np.inf)
    return [round(knot, 3 - int(np.floor(np.log10(gap)))) for knot in basis.knots.tolist()]


def quoted(name: Name) -> str:
    """A column's name as a formula reads it back: bare where that is safe."""
    bare = isinstance(name, str) and name.isidentifier() and not iskeyword(name) and name == normalize("NFKC", name)
    return str(name) if bare else f"Q({name!r})"
