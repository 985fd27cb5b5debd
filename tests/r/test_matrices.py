import pytest

from adjplug import DataError, Graph


@pytest.mark.parametrize("wrap", ["{}", "{} > 0", "structure({}, class = 'amat', type = 'cpdag')"])
def test_an_r_matrix_is_read_with_its_names(r, wrap):
    from rpy2 import robjects

    code = wrap.format("matrix(c(0, 1, 0, 0, 0, 1, 0, 1, 0), 3, dimnames = rep(list(c('a', 'b', 'c')), 2))")
    for matrix in (r(code), robjects.r(code)):
        assert Graph.from_pcalg(matrix, kind="pdag") == Graph.from_dagitty("pdag { a -> b -- c }")


def test_an_r_matrix_may_lack_names_but_not_a_shape(r):
    assert Graph.from_pcalg(r("matrix(c(0L, 1L, 0L, 0L), 2)"), kind="dag") == Graph([(0, 1)])
    with pytest.raises(DataError, match="not a matrix"):
        Graph.from_pcalg(r("1:4"), kind="dag")
