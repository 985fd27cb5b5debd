needs_python <- function() {
  if (!nzchar(Sys.getenv("CI"))) skip_if_not(adjplug_available(), "Python has no adjplug")
}

# The effect of x on y is 1. age confounds, distance is an instrument, and genes cause only the outcome.
study <- function(rows = 4000, confounding = 1) {
  set.seed(1)
  data <- data.frame(age = rnorm(rows), distance = rnorm(rows), genes = rnorm(rows))
  data$x <- confounding * data$age + data$distance + rnorm(rows)
  data$y <- data$x + 0.7 * confounding * data$age + data$genes + rnorm(rows)
  data
}

assumed <- function(data, pretreatment, ...) {
  ldp(data, "x", "y", pretreatment = pretreatment, assume_no_hidden_confounders = TRUE, ...)
}
