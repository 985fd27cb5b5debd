needs_python()

set.seed(1)
people <- data.frame(region = rep(1:6, each = 200), block = rep(1:8, each = 25), w = runif(1200, 1, 9))
people$x <- rbinom(1200, 1, 0.5)
people$y <- people$x * people$w / 5 + rep(rnorm(48), each = 25) * people$x + rnorm(1200)
crude <- function(data, ...) audit(data, "x", "y", character(0), assume_no_hidden_confounders = TRUE, ...)
design <- function(...) survey::svydesign(..., data = people)
whole <- design(~block, strata = ~region, weights = ~w, nest = TRUE)

test_that("a design and its subsets give svyglm's estimate and standard error", {
  designs <- list(
    whole, subset(whole, block > 3 | region == 1), design(~1, strata = ~region, probs = 1 / people$w),
    subset(design(~1, weights = ~w), w > 4), design(~ region + block, weights = ~w)
  )
  for (one in designs) {
    ours <- effect(crude(one, cluster = FALSE, forbid = "block"), one)
    theirs <- coef(summary(survey::svyglm(y ~ x, one)))["x", 1:2]
    expect_equal(c(ours$estimate, ours$standard_error), unname(theirs), tolerance = 1e-4)
  }
})

test_that("the options name the same design, on every call", {
  named <- list(survey_weights = "w", strata = ~region, sampling_units = "block")
  found <- do.call(crude, c(list(people), named))
  expect_identical(found$design, crude(whole)$design)
  saveRDS(found, file <- tempfile())
  expect_equal(tidy(effect(readRDS(file), people)), tidy(effect(found, whole)))
  expect_identical(partition(whole, "x", "y"), do.call(partition, c(list(people, "x", "y"), named)))
  expect_identical(do.call(ldp, c(list(people, "x", "y"), named))$design, found$design)
  means <- data.frame(arm = 0:1, mean = c(0, 1.2), sd = 1.5, n = 100)
  expect_identical(fas(whole, "x", "y", means)$design, found$design)
})

test_that("copies of a row count once", {
  once <- data.frame(id = 1:300, x = 0:1, y = rnorm(300))
  visits <- once[rep(1:300, 5), ]
  expect_equal(effect(crude(visits, cluster = "id"), visits)$standard_error, sqrt(4 * var(once$y) / 300), tolerance = 0.02)
  expect_output(print(crude(visits)), "cluster = FALSE")
  expect_length(crude(visits, cluster = FALSE)$design, 0)
})

test_that("a design is never ignored in silence", {
  refused <- function(code, words) expect_error(code, words, class = "adjplug_data_error")
  refused(crude(survey::as.svrepdesign(whole)), "replicate weights")
  refused(crude(survey::twophase(list(~1, ~1), subset = ~ I(w > 3), data = people)), "two phases")
  refused(crude(whole, strata = "block"), "has its own `strata`")
  refused(crude(people, cluster = people$block), "name of one column")
  refused(effect(crude(people[c("x", "y")]), whole), "not the one that was searched")
  expect_warning(crude(design(~1, fpc = rep(5000, 1200))), "finite population", class = "adjplug_warning")
  raked <- survey::postStratify(whole, ~x, data.frame(x = 0:1, Freq = c(1000, 3000)))
  expect_warning(crude(raked), "calibration", class = "adjplug_warning")
})
