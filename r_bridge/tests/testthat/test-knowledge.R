needs_python()

data <- study()
data$later <- data$x + data$y + rnorm(nrow(data))
data$control <- data$age + rnorm(nrow(data))

test_that("what the user knows reaches the search", {
  tiers <- list(before = c(first = "age", "distance", "genes"), now = "x", after = c("y", "later", "control"))
  found <- ldp(data, "x", "y", tiers = tiers, require = c(kept = "genes"), instruments = "distance", tolerance = 0.2)
  expect_setequal(found$adjustment_set, c("age", "genes"))
  expect_setequal(names(found$set_aside), c("later", "control"))
  expect_identical(found[c("verdict", "tolerance")], list(verdict = "supported", tolerance = 0.2))
  expect_identical(found$evidence[c("witnesses", "declared")], list(witnesses = "distance", declared = TRUE))
  expect_named(found$evidence$bias, c("estimate", "error"))

  refuted <- assumed(data, "genes", forbid = c("age", "later"), negative_controls = "control")
  expect_identical(refuted[c("verdict", "failed_controls")], list(verdict = "refuted", failed_controls = "control"))
  expect_error(ldp(data, "x", "y", require = "age", forbid = "age"), "both required and forbidden")
})

test_that("a reading can be overruled, and lost rows are counted", {
  data$age <- replace(round(data$age), 1:40, NA)
  expect_identical(assumed(data, "age")$readings[["age"]], "categories")
  found <- assumed(data, "age", numeric = "age")
  expect_false("age" %in% found$categorical)
  expect_identical(found[c("rows_lost", "gaps")], list(rows_lost = 40, gaps = c(age = 40)))
})

test_that("a set of one's own is audited", {
  good <- audit(data, "x", "y", c("age", "genes"), instruments = "distance")
  expect_identical(good$verdict, "supported")
  expect_equal(effect(good, data)$estimate, 1, tolerance = 0.05)
  empty <- audit(data, "x", "y", character(0), instruments = "distance")
  expect_identical(empty$verdict, "refuted")
  expect_lt(empty$omitted[["age"]], 0)
  expect_error(audit(data, "x", "y", NULL), "character\\(0\\)")
})

test_that("alternatives are a frame that plots, in part too", {
  compared <- alternatives(ldp(data, "x", "y", pretreatment = c("age", "genes"), instruments = "distance"), data)
  expect_identical(compared$adjustment, c("crude", "all declared", "supported"))
  expect_identical(compared$set[1:2], list(character(0), c("age", "genes")))
  expect_equal(compared$estimate, c(1.23, 1, 1), tolerance = 0.04)
  pdf(drawn <- tempfile())
  plot(compared)
  dev.off()
  plot(subset(compared, adjustment != "all declared"), file = saved <- tempfile(fileext = ".svg"))
  expect_gt(min(file.size(drawn, saved)), 5000)
})

test_that("what only FAS can do points to effect()", {
  found <- assumed(data, "age")
  for (ask in list(contrast, comparison, confint, predict)) {
    expect_error(ask(found), "effect(found, data)", fixed = TRUE, class = "adjplug_data_error")
  }
})
