# adjplug from R: NHEFS and LaLonde by LDP, then a published trial by FAS.
# Needs the R packages MatchIt and dagitty. NHEFS is read from Python's causaldata, in adjplug's extra `examples`.

library(adjplug)
library(MatchIt)

## Does quitting smoking add weight? NHEFS, with all of its columns -----------------------------------------------

file <- tempfile(fileext = ".csv")
invisible(reticulate::import("causaldata.nhefs", convert = FALSE)$load_pandas()$data$to_csv(file, index = FALSE))
nhefs <- read.csv(file)

# The data alone holds no evidence for any set. The result says what would settle it.
ldp(nhefs, "qsmk", "wt82_71")

# So declare what was measured at baseline, and make the usual assumption.
baseline <- c("sex", "race", "age", "education", "smokeintensity", "smokeyrs", "exercise", "active", "wt71")
found <- ldp(nhefs, "qsmk", "wt82_71", pretreatment = baseline, assume_no_hidden_confounders = TRUE)
summary(found, rows = 12)
plot(found)

# The formula reads codes as categories, and bends where a straight line would miss.
coef(lm(formula(found), nhefs))[["qsmk"]]

# How much did adjusting matter? And the effect itself, in kg.
plot(alternatives(found, nhefs))
effect(found, nhefs)

## Does job training raise earnings? LaLonde, by matching ---------------------------------------------------------

before <- setdiff(names(lalonde), c("treat", "re78"))
found <- ldp(lalonde, "treat", "re78", pretreatment = before, assume_no_hidden_confounders = TRUE)
matched <- match.data(matchit(formula(found, "exposure"), lalonde))
coef(lm(formula(found), matched, weights = weights))[["treat"]]

# The sketch is a start for your own graph. If motivation, which nobody measured, drives both, no set will do.
as_dagitty(found)
doubt <- "dag { motivation [latent]  {motivation age educ race married nodegree re74 re75} -> {treat -> re78} }"
validate(found, doubt)

# Few controls resemble the trainees, and fewer trainees the controls, so ask about those who could have been either.
effect(found, lalonde, target = "overlap")

## Do statins cause muscle pain? Simulated records, and a real trial ----------------------------------------------

set.seed(1)
records <- data.frame(over_60 = runif(20000) < 0.4, female = runif(20000) < 0.5)
treated <- runif(20000) < 0.05 + 0.75 * records$over_60
records$drug <- ifelse(treated, "atorvastatin", "placebo")
records$myalgia <- ifelse(runif(20000) < (0.005 + 0.1 * records$over_60) * (1 + treated), "yes", "no")

# STOMP's counts (Parker et al., Circulation 2013).
stomp <- trial(rbind(atorvastatin = c(yes = 19, no = 184), placebo = c(yes = 10, no = 207)))
fit <- fas(records, "drug", "myalgia", stomp)
summary(fit)
plot(fit)
subset(comparison(fit, "ratio", reference = "placebo"), outcome == "yes")

# The risk ratio from the records and the trial together, with its interval.
subset(contrast(fit, "ratio", reference = "placebo"), outcome == "yes")
