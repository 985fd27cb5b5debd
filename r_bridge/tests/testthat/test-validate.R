needs_python()
skip_if_not_installed("dagitty")

truth <- dagitty::dagitty('dag { genes [pos="1,2"] distance [adjusted] {age distance} -> x -> y <- {age genes} }')

test_that("a result is checked against a dagitty object", {
  report <- validate(ldp(study(), "x", "y"), truth)
  expect_true(report$valid)
  expect_null(report$reason)
  has_pcalg <- requireNamespace("pcalg", quietly = TRUE)
  expect_identical(report$verdicts, c(adjplug = TRUE, dagitty = TRUE, pcalg = if (has_pcalg) TRUE else NA))
  expect_identical(tidy(report)$valid, unname(report$verdicts))
})

test_that("the empty set is checked, and no answer is not", {
  report <- validate(character(0), truth, "x", "y")
  expect_false(report$valid)
  expect_output(print(report), "'x' <- 'age' -> 'y' is open.*dagitty: not valid")
  expect_error(validate(NULL, truth, "x", "y"), class = "adjplug_not_identified")
})

test_that("a set from dagitty's own list is taken", {
  expect_true(validate(dagitty::adjustmentSets(truth, "x", "y")[[1]], truth, "x", "y")$valid)
})

test_that("a bad graph is refused with its place", {
  expect_error(validate("a", c("dag {", "a -> }"), "x", "y"), "line 2, column 6", class = "adjplug_data_error")
})

test_that("a result converts to dagitty", {
  found <- ldp(study(), "x", "y")
  for (graph in list(as_dagitty(found), as_dagitty(found, truth))) {
    expect_identical(c(dagitty::exposures(graph), dagitty::outcomes(graph)), c("x", "y"))
    expect_setequal(dagitty::adjustedNodes(graph), found$adjustment_set)
    expect_true(dagitty::isAdjustmentSet(graph, found$adjustment_set))
    expect_identical(dagitty::children(graph, "distance"), "x")
  }
  expect_equal(dagitty::coordinates(graph)$y[["genes"]], 2)
})

test_that("a tidy_dagitty, as ggdag 0.2.13 lays it out, is read and keeps its labels and places", {
  dag <- structure(dagitty::dagitty('dag { age [pos="1,2"]  age -> {x -> y} }'), labels = c(y = "Recovery"))
  tidied <- structure(list(data = data.frame(name = names(dag)), dag = dag), class = "tidy_dagitty")
  found <- assumed(study(), "age")
  expect_true(validate(found, tidied)$valid)
  marked <- as_dagitty(found, tidied)
  expect_identical(attr(marked, "labels"), c(y = "Recovery"))
  expect_equal(dagitty::coordinates(marked)$y[["age"]], 2)
})
