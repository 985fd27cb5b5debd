needs_python()
library(survival)

set.seed(1)
cohort <- data.frame(age = rnorm(1500), noise = rnorm(1500))
cohort$drug <- as.integer(runif(1500) < plogis(cohort$age))
ends <- cbind(rexp(1500, 0.08), rexp(1500, 0.15 * exp(0.6 * cohort$age - 0.5 * cohort$drug)), rexp(1500, 0.05))
cohort$years <- apply(ends, 1, min)
cohort$how <- factor(max.col(-ends), labels = c("left", "relapse", "death"))
simple <- transform(cohort, ill = as.integer(how == "relapse"), how = NULL)
search <- function(data, ...) ldp(data, "drug", ..., pretreatment = c("age", "noise"), assume_no_hidden_confounders = TRUE)
found <- search(simple, Surv(years, ill), horizon = 5)
risk <- effect(found, simple)

test_that("every way to write a time to an event gives one answer, and one Cox model", {
  held <- transform(simple, os = Surv(years, ill), quarters = years * 4, ill = ill + 1)
  worded <- transform(simple, ill = ifelse(ill == 1, c("dead", "Dead "), "alive"))
  year <- 4
  ways <- list(
    list(search(simple, Survival("years", "ill", horizon = 5)), simple),
    list(search(worded, Survival("years", "ill"), horizon = 5), worded),
    list(search(held, "os", horizon = 5), held),
    list(search(held, ~ Surv(years, ill), horizon = 5), held),
    list(ldp(held, "drug", survival::Surv(quarters / year, event = ill == 2), horizon = 5,
             pretreatment = c("age", "noise"), assume_no_hidden_confounders = TRUE), held)
  )
  cox <- coef(coxph(formula(found), simple))
  expect_equal(cox[["drug"]], -0.5, tolerance = 0.3)
  for (way in ways) {
    expect_setequal(setdiff(names(way[[1]]$partition), names(way[[1]]$set_aside)), c("age", "noise"))
    expect_equal(effect(way[[1]], way[[2]])$estimate, risk$estimate)
    expect_equal(coef(coxph(formula(way[[1]]), way[[2]])), cox)
  }
})

test_that("each measure, the curves and their plot survive saveRDS", {
  saveRDS(list(found, risk), file <- tempfile())
  saved <- readRDS(file)
  expect_equal(saved[[1]]$outcome$horizon, 5)
  measures <- c("ratio", "odds_ratio", "hazard_ratio", "restricted_mean")
  by <- vapply(measures, function(measure) effect(saved[[1]], simple, measure = measure)$estimate, 0)
  expect_equal(by[["ratio"]], risk$means[["1"]] / risk$means[["0"]])
  expect_true(by[["odds_ratio"]] < by[["hazard_ratio"]] && by[["hazard_ratio"]] < by[["ratio"]])
  expect_gt(by[["restricted_mean"]], 0)
  expect_equal(subset(saved[[2]]$curves, time == 5 & arm == 1)$risk, risk$means[["1"]])
  plot(saved[[2]], file = figure <- tempfile(fileext = ".svg"), risk = TRUE)
  expect_match(readLines(figure), "Risk of ill", all = FALSE)
  expect_equal(tail(alternatives(saved[[1]], simple)$estimate, 1), risk$estimate)
})

test_that("a factor of events gives the cumulative incidence of its cause", {
  expect_error(search(cohort, Surv(years, how), horizon = 5), "`cause`", class = "adjplug_data_error")
  held <- transform(cohort, os = Surv(years, how))
  crude <- audit(held[c("drug", "os")], "drug", "os", character(0), horizon = 5, cause = "death",
                 assume_no_hidden_confounders = TRUE)
  incidence <- summary(survfit(os ~ drug, held), times = 5)$pstate[, 3]
  expect_equal(unname(effect(crude, held)$means), incidence, tolerance = 0.02)
  expect_equal(coef(coxph(formula(crude), held)), coef(coxph(Surv(years, how == "death") ~ drug, held)))
  expect_named(partition(cohort, "drug", Surv(years, how), cause = "relapse"), c("age", "noise"))
})

test_that("a graph may name the event or the time", {
  expect_true(validate(found, "dag { age -> {drug -> ill} }")$valid)
  expect_true(validate(found, "dag { age -> {drug -> years} }")$valid)
  expect_identical(dagitty::outcomes(as_dagitty(found)), "ill")
})

test_that("a printed hazard ratio is a benchmark, and carries over to another event", {
  printed <- trial_from_effect("HR", 0.64, c(0.5, 0.82), arm = 1, reference = 0)
  fit <- fas(cohort, "drug", Surv(years, how), printed, horizon = 5, cause = "relapse", pretreatment = c("age", "noise"))
  expect_true("age" %in% fit$adjustment_set)
  expect_equal(effect(fit, cohort, measure = "hazard_ratio")$estimate, tail(contrast(fit, "hazard_ratio")$estimate, 1))
  expect_output(print(carry_over(fit, cohort, Surv(years, how), horizon = 5, cause = "death")), "how = death by years 5")
})

test_that("what cannot be honoured is refused", {
  refused <- function(code, words) expect_error(code, words, class = "adjplug_data_error")
  refused(search(simple, Surv(years / 2, years, ill)), "Late entry")
  refused(search(simple, Surv(years, ill, type = "left")), "right-censored")
  refused(search(cohort, Surv(years, as.integer(how) - 1)), "several kinds of event")
  refused(search(simple, Surv(simple$years, simple$ill)), "without `\\$`")
  refused(search(simple, Surv(yaers, ill)), "yaers")
  outside <- Surv(simple$years, simple$ill)
  refused(search(simple, outside), "Put it in a column")
  refused(search(simple, Surv(years, ill) ~ age), "takes no model")
  refused(search(simple, "ill", horizon = 5), "needs a time to an event")
  refused(search(simple, Surv(years, ill), horizon = 500), "past the follow-up")
  refused(effect(found, cohort), "`ill` is not in the data")
})
