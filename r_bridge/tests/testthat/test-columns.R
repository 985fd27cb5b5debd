needs_python()

# The effect of x on y is 2, and `push` confounds it.
confounded <- function(push, column) {
  x <- as.integer(runif(length(push)) < plogis(push))
  list2DF(list(x = x, y = 2 * x + 2 * push + rnorm(length(push), sd = 0.5), z = column))
}

expect_two <- function(data, rows = nrow(data)) {
  found <- assumed(data, "z")
  model <- lm(formula(found), data)
  expect_equal(c(found$rows_used, nobs(model)), c(rows, rows))
  expect_equal(coef(model)[[2]], 2, tolerance = 0.04)
  expect_equal(effect(found, data)$estimate, 2, tolerance = 0.05)
}

# As bit64 stores them: the 64 bits of each integer in the place of a double. R's missing integer is -2^31.
integer64 <- function(low, high = -(low < 0)) {
  words <- rbind(replace(as.integer(low), is.na(low), 0L), as.integer(high))
  bytes <- writeBin(as.vector(words), raw(), endian = "little")
  structure(readBin(bytes, "double", length(low), endian = "little"), class = "integer64")
}

spss <- function(values, ...) {
  structure(values, ..., class = c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", typeof(values)))
}

set.seed(1)
push <- rnorm(3000)

test_that("64-bit integers are their values, and long ones stay distinct", {
  expect_identical(as_plain(integer64(c(-5, 0, 7, NA))), c(-5, 0, 7, NA))
  expect_identical(as_plain(integer64(-1, 2)), 3 * 2^32 - 1)
  expect_two(confounded(push, integer64(replace(round(100 * push), 1:50, NA))), 2950)
  site <- sample(5, 3000, replace = TRUE)
  expect_two(confounded(c(1, -1, 0, 1, -1)[site], integer64(site, 2^28)))
})

test_that("SPSS's codes for missing values are missing", {
  coded <- replace(push, 1:200, c(998, 999))
  expect_two(confounded(push, spss(coded, na_values = c(998, 999))), 2800)
  expect_two(confounded(push, spss(coded, na_range = c(900, Inf))), 2800)
  expect_two(confounded(sign(push), spss(replace(ifelse(push > 0, "a", "b"), 1:200, "?"), na_values = "?")), 2800)
})

test_that("the formula reads the exposure and the outcome as the search did", {
  data <- as.list(confounded(push, push))
  data$x <- spss(replace(data$x, 1:100, 9L), na_values = 9L)
  expect_two(list2DF(replace(data, "y", list(spss(replace(data$y, 101:200, -99), na_values = -99)))), 2800)
  expect_two(list2DF(replace(data, "y", list(integer64(round(data$y))))), 2900)
  expect_two(list2DF(replace(data, "y", list(as.character(data$y)))), 2900)

  arms <- data.frame(x = sample(3, 3000, replace = TRUE), y = push, z = rnorm(3000))
  expect_identical(formula(assumed(arms, "z"))[[3]] |> all.names() |> intersect("factor"), character(0))
  expect_match(deparse1(formula(assumed(arms, "z", categorical = "x"))), "y ~ factor(x)", fixed = TRUE)
})

test_that("a blank is no level in the formula, and neither is a second spelling", {
  data <- confounded(push, push)
  blank <- replace(c("no", "yes")[data$x + 1], 1:100, "")
  spelt <- ifelse(push > 0, toupper(blank), blank)
  for (arms in list(blank, spelt, factor(spelt))) expect_two(replace(data, "x", list(arms)), 2900)
})

test_that("times within one day are adjusted for, as text too", {
  times <- as.POSIXct("2021-03-01 12:00", tz = "UTC") + round(7200 * push)
  for (column in list(times, format(times))) expect_two(confounded(push, column))
})

test_that("a date that stands for never is named", {
  days <- as.Date("2020-01-01") + round(100 * push)
  never <- confounded(push, replace(days, 7, as.Date("9999-12-31")))
  expect_error(assumed(never, "z"), "'z'.*9999-12-31", class = "adjplug_data_error")
  expect_match(ldp(never, "x", "y")$set_aside[["z"]], "9999-12-31")
  endless <- confounded(push, replace(days, 7, .Date(Inf)))
  expect_error(assumed(endless, "z"), "'z' holds infinite", class = "adjplug_data_error")
  expect_two(confounded(push, days - 365 * 500))
})
