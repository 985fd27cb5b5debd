#' An effect, as R's models are read
#'
#' `coef()` is the estimate and `confint()` its interval, both on the measure's own scale: a ratio, not its logarithm.
#' `tidy()` and `glance()` give a row each, with broom's column names. `plot()` draws the adjusted curves of a time to
#' an event, and otherwise the estimate beside simpler ones.
#'
#' @param x,object What [effect()] or [carry_over()] returned. `glance()` and `nobs()` also take a search's result.
#' @param level,conf.level The interval's coverage. By default, the effect's own.
#' @param kind `"estimates"`, `"curves"`, `"balance"`, `"overlap"` or `"sensitivity"`.
#' @param parm Unused.
#' @param ... For `plot()`, options of Python's plot, such as `risk = TRUE` or `labels = c(rfs = "Relapse")`.
#' @inheritParams results
#' @return `tidy()` has `term`, `estimate`, `std.error` (of the logarithm, for a ratio), `statistic`, `p.value`,
#'   `conf.low` and `conf.high`, and then the columns of Python's `to_frame()`. Where the interval allows for doubt
#'   about the set, no statistic gives the p-value, and `statistic` is `NA`.
#' @examplesIf adjplug_available()
#' found <- ldp(ToothGrowth, "supp", "len", pretreatment = "dose", assume_no_hidden_confounders = TRUE)
#' growth <- effect(found, ToothGrowth, arm = "OJ")
#' coef(growth)
#' confint(growth, level = 0.9)
#' tidy(growth)
#' glance(growth)
#' @name effect-methods
NULL

#' @importFrom generics glance
#' @export
generics::glance

#' @rdname effect-methods
#' @importFrom stats coef
#' @export
coef.adjplug_effect <- function(object, ...) stats::setNames(object$estimate, object$exposure)

#' @rdname effect-methods
#' @export
confint.adjplug_effect <- function(object, parm, level = object$level, ...) {
  stats::setNames(call_python("method", x = object, method = "interval", level = level), c("lower", "upper"))
}

#' @rdname effect-methods
#' @export
tidy.adjplug_effect <- function(x, conf.level = x$level, ...) call_python("tidy_effect", x = x, level = conf.level)

#' @rdname effect-methods
#' @export
glance.adjplug_effect <- function(x, ...) {
  data.frame(
    measure = x$measure, target = x$target, n.adjusted = length(x$adjustment_set),
    extrapolated.share = x$extrapolated_share, df.residual = x$freedom, nobs = x$rows_used
  )
}

#' @rdname effect-methods
#' @export
glance.adjplug_result <- function(x, ...) {
  size <- if (is.null(x$adjustment_set)) NA_integer_ else length(x$adjustment_set)
  data.frame(verdict = x$verdict, n.adjusted = size, nobs = x$rows_used)
}

#' @rdname effect-methods
#' @importFrom stats nobs
#' @export
nobs.adjplug_effect <- function(object, ...) object$rows_used

#' @rdname effect-methods
#' @export
nobs.adjplug_result <- nobs.adjplug_effect

#' @rdname effect-methods
#' @export
plot.adjplug_effect <- function(x, kind = NULL, file = NULL, ...) {
  draw("plot", file, x = x, kind = kind, ...)
  invisible(x)
}
