needs_python()

# Under each arm, the risk of pain is 0.3 and 0.4. Age confounds.
set.seed(1)
records <- data.frame(old = runif(8000) < 0.5, weight = round(rnorm(8000, 80, 10), 1))
records$drug <- factor(runif(8000) < 0.2 + 0.6 * records$old, labels = c("placebo", "statin"))
records$pain <- as.integer(runif(8000) < 0.1 + 0.1 * (records$drug == "statin") + 0.4 * records$old)
counts <- as.table(rbind(placebo = c("0" = 1400, "1" = 600), statin = c("0" = 1200, "1" = 800)))
fit <- fas(records, "drug", "pain", counts)

test_that("the set, the estimate and its interval come back", {
  expect_identical(fit$adjustment_set, "old")
  expect_equal(fit$estimate[c("placebo", "statin"), "1"], c(0.3, 0.4), tolerance = 0.05)
  bounds <- confint(fit, level = 0.9)
  expect_true(all(bounds$lower < fit$estimate & fit$estimate < bounds$upper))
  expect_equal(subset(contrast(fit, "ratio", reference = "statin"), outcome == 1)$estimate, 0.75, tolerance = 0.07)
  expect_setequal(comparison(fit)$kind, c("trial", "unadjusted", "set", "combined"))
  expect_equal(predict(fit, data.frame(old = c(FALSE, TRUE)))[["1 | statin"]], c(0.2, 0.6), tolerance = 0.1)
  expect_equal(sum(tidy(fit)$probability), 1)
  expect_identical(tidy(fit)$set[[1]], "old")
  expect_equal(coef(glm(formula(fit), gaussian, records))[["drugstatin"]], 0.1, tolerance = 0.25)
  expect_output(print(summary(fit)), "Compatible: adjust for old.*no set exists")
})

test_that("no set is NULL, and a needless one is empty", {
  none <- fas(records[-1], "drug", "pain", counts)
  expect_identical(none$verdict, "none_exists")
  expect_null(none$adjustment_set)
  expect_error(formula(none), class = "adjplug_not_identified")
  unadjusted <- fas(records[c("drug", "pain")], "drug", "pain", table(records$drug, records$pain))
  expect_identical(unadjusted$adjustment_set, character(0))
})

test_that("every shape of a trial is the same trial", {
  wide <- data.frame(arm = rownames(counts), "0" = counts[, 1], "1" = counts[, 2], check.names = FALSE)
  shapes <- list(unclass(counts), wide, wide[-1], as.data.frame(counts), list(placebo = counts[1, ], statin = counts[2, ]))
  if (requireNamespace("tibble", quietly = TRUE)) shapes <- c(shapes, list(tibble::as_tibble(wide)))
  for (shape in shapes) expect_equal(trial(shape)$results, trial(counts)$results)
  expect_output(print(trial(counts)), "statin +1200 +800")
})

test_that("several trials, means, baseline tables and knowledge reach Python", {
  expect_output(print(fas(records, "drug", "pain", list(trial(counts), counts))), "2 trials of 8,000")
  means <- data.frame(arm = c("placebo", "statin"), mean = 80, sd = 10, n = 200)
  expect_equal(fas(records, "drug", "weight", means)$estimate$mean, c(80, 80), tolerance = 0.01)
  expect_false("old" %in% fas(records, "drug", "pain", counts, forbid = "old")$candidates)

  young <- rbind(placebo = c("0" = 1800, "1" = 200), statin = c("0" = 1600, "1" = 400))
  for (weight in list(c(mean = 80, sd = 10), data.frame(from = c(0, 80), to = c(80, Inf), share = 0.5))) {
    selected <- fas(records, "drug", "pain", trial(young, list(old = c("FALSE" = 4000, "TRUE" = 0), weight = weight)))
    expect_equal(selected$estimate[["1"]], c(0.3, 0.4), tolerance = 0.1)
  }
})

test_that("a bad trial is refused", {
  expect_error(trial(unname(counts)), "named row for each arm")
  expect_error(trial(data.frame(no = 1:2, yes = 3:4)), "needs its arms")
  expect_error(trial(replace(counts, 1, NA)), "missing values")
  expect_error(trial(counts[c(1, 1), ]), "repeats the label placebo")
  expect_error(trial(prop.table(counts)), "share or a percentage", class = "adjplug_data_error")
  expect_error(trial(counts, list(old = c(420, 0))), "need names")
  expect_error(fas(records, "drug", "pain", t(counts)), "placebo", class = "adjplug_data_error")
})

test_that("a small trial is compatible, and says how large the bias may be", {
  small <- fas(records, "drug", "pain", counts / 10, pretreatment = "old")
  expect_identical(small[c("verdict", "adjustment_set", "undeclared")],
                   list(verdict = "compatible", adjustment_set = "old", undeclared = "weight"))
  expect_named(small$bias, c("estimate", "error", "bound"))
  expect_gt(small$bias[["bound"]], small$tolerance)
  expect_identical(fas(records, "drug", "pain", counts * 10)$verdict, "supported")
  expect_gt(small$ratio_bound, fit$ratio_bound)
  expect_named(small$precedence, "old")
  expect_identical(all.vars(formula(small)), c("pain", "drug", "old"))
})

test_that("the trial's population and another outcome can be asked of a saved result", {
  records$falls <- as.integer(runif(8000) < 0.1 + 0.3 * records$old * (records$drug == "statin"))
  young <- rbind(placebo = c("0" = 1800, "1" = 200), statin = c("0" = 1600, "1" = 400))
  selected <- fas(records, "drug", "pain", trial(young, list(old = c("FALSE" = 4000, "TRUE" = 0))), pretreatment = "old")
  saveRDS(selected, file <- tempfile())
  saved <- readRDS(file)
  theirs <- effect(saved, records, measure = "ratio", target = "trial")
  expect_equal(theirs$estimate, 2, tolerance = 0.1)
  ends <- c("estimate", "lower", "upper")
  expect_equal(unlist(subset(contrast(saved, "ratio", target = "trial"), outcome == 1)[ends]), unlist(theirs[ends]))
  saveRDS(carry_over(saved, records, "falls"), file)
  expect_equal(tidy(readRDS(file))$estimate, 0.15, tolerance = 0.15)
  expect_error(carry_over(ldp(records, "drug", "pain"), records, "falls"), "result of fas")
})
