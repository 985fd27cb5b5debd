needs_python()

test_that("the three answers stay distinct", {
  one <- ldp(study()[c("age", "distance", "x", "y")], "x", "y")
  expect_identical(one$adjustment_set, "age")
  expect_identical(one$verdict, "supported")

  empty <- assumed(study(confounding = 0)[c("distance", "x", "y")], "distance")
  expect_identical(empty$adjustment_set, character(0))
  expect_equal(formula(empty), y ~ x)
  expect_equal(formula(empty, "exposure"), x ~ 1)

  none <- ldp(study()[c("genes", "x", "y")], "x", "y")
  expect_true("adjustment_set" %in% names(none))
  expect_null(none$adjustment_set)
  expect_identical(none$verdict, "undetermined")
  expect_identical(tidy(none)$adjust, NA)
  expect_error(formula(none), "assume_no_hidden_confounders = TRUE", class = "adjplug_not_identified")
  expect_error(validate(none, "x -> y"), class = "adjplug_not_identified")
  expect_error(as_dagitty(none), class = "adjplug_not_identified")
})

test_that("the formula gives the effect, whatever the columns are called", {
  data <- study()
  for (name in c("age at entry", "\u00e2ge `2`", "stop('run')", "a\\b\"", "NA")) {
    names(data)[[1]] <- name
    found <- ldp(data, "x", "y")
    expect_true(name %in% found$adjustment_set)
    expect_equal(coef(lm(formula(found), data))[["x"]], 1, tolerance = 0.05)
  }
})

test_that("the formula reads codes as categories, dates as numbers, and follows a curve", {
  data <- study()
  data$ward <- sample(4L, nrow(data), replace = TRUE)
  data$day <- as.Date("2020-01-01") + sample(300, nrow(data), replace = TRUE)
  hidden <- (data$ward == 2) + as.numeric(data$day - mean(data$day)) / 100 + data$age^2
  data$x <- data$x + hidden
  data$y <- data$y + 3 * hidden
  for (day in list(data$day, as.character(data$day))) {
    data$day <- day
    found <- assumed(data, c("age", "ward", "day"))
    expect_match(deparse1(formula(found)), "pmax\\(age, .*as_numbers\\(day\\).*factor\\(ward\\)")
    expect_equal(coef(lm(formula(found), data))[["x"]], 1, tolerance = 0.05)
  }
})

test_that("missing values of every type arrive as missing", {
  data <- study()
  positive <- data$age > 0
  columns <- list(
    data$age, as.integer(10 * data$age), positive, factor(positive), addNA(factor(positive)),
    ifelse(positive, "NA", "b"), as.Date("2020-01-01") + round(30 * data$age), .POSIXct(1e6 * data$age),
    as.difftime(data$age, units = "days"), scale(data$age)
  )
  for (column in columns) {
    column[1:100] <- NA
    data$age <- column
    found <- assumed(data, "age")
    expect_true("age" %in% found$adjustment_set)
    expect_equal(found$rows_used, 3900)
  }
})

test_that("a tibble works, and its unusable columns are set aside", {
  skip_if_not_installed("tibble")
  data <- tibble::tibble(study(), notes = as.list(1:4000), blank = NA, id = paste0("p", 1:4000))
  found <- ldp(data, "x", "y")
  expect_identical(found$adjustment_set, ldp(study(), "x", "y")$adjustment_set)
  expect_setequal(names(found$set_aside), c("notes", "blank", "id"))
})

test_that("options reach Python", {
  data <- as.data.frame(lapply(study(), function(column) as.integer(column > 0)))
  counted <- aggregate(list(n = rep(1, nrow(data))), data, sum)
  whole <- assumed(data, "age")
  expect_equal(tidy(assumed(counted, "age", weights = "n")), tidy(whole))
  expect_equal(assumed(counted[names(data)], "age", weights = counted$n)$rows_used, 4000)
  expect_identical(rownames(ldp(study(), "x", "y", resamples = 3)$stability), c("age", "distance", "genes"))
  expect_identical(partition(study(), "x", "y", alpha = 0.01)[["genes"]], "cause of outcome")
})

test_that("an R function can be the test", {
  skip_if_not_installed("dagitty")
  truth <- dagitty::dagitty("dag { {age distance} -> x -> y <- age }")
  oracle <- function(a, b, given) as.numeric(dagitty::dseparated(truth, a, b, given))
  found <- ldp(study()[0, names(truth)], "x", "y", ci_test = oracle)
  expect_identical(found$adjustment_set, "age")
  expect_error(ldp(study(), "x", "y", ci_test = function(...) stop("broken test")), "broken test")
})

test_that("errors are R conditions", {
  expect_error(ldp(study(), "x", "yy"), "Did you mean 'y'", class = "adjplug_data_error")
  expect_error(ldp(study(), "x", "y", alhpa = 0.1), "alhpa", class = "adjplug_error")
  expect_error(ldp(study(), "x", "y", "age"), "must be named")
  expect_error(ldp(study(), "x", NULL), "outcome", class = "adjplug_error")
  expect_error(ldp(study(), "x", "y", assume_no_hidden_confounders = NA), "missing values")
  expect_error(ldp(as.matrix(study()), "x", "y"), "must be a data frame")
  expect_error(ldp(setNames(study(), c("", "distance", "genes", "x", "y")), "x", "y"), "has no name")
  expect_error(ldp(cbind(study(), age = 1), "x", "y"), "Duplicate column names")
})

test_that("a result prints, tidies and plots, after saveRDS too, and leaves the seed alone", {
  data <- study()
  seed <- .Random.seed
  saveRDS(ldp(data, "x", "y"), file <- tempfile())
  expect_identical(.Random.seed, seed)
  found <- readRDS(file)
  expect_output(print(found), "Supported.*tidy\\(\\)")
  expect_output(print(summary(found)), "distance +instrument")
  expect_setequal(with(tidy(found), column[adjust]), found$adjustment_set)

  pdf(drawn <- tempfile())
  plot(found)
  dev.off()
  plot(found, file = saved <- tempfile(fileext = ".svg"))
  expect_gt(min(file.size(drawn, saved)), 10000)
})

test_that("Python's warnings are R's", {
  warning_test <- function(a, b, given) {
    reticulate::import("warnings")$warn("take care")
    0.5
  }
  expect_warning(ldp(study(), "x", "y", ci_test = warning_test), "take care", class = "adjplug_warning")
})
