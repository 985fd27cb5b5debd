#' The effect, with its interval
#'
#' A cross-fitted, doubly robust estimate, adjusted for a result's set. Its models find curves, steps and products
#' unaided. It refuses a target that it could only extrapolate to, and names one that works. Where the set rests on a
#' witness, the interval allows for the bias that may be left.
#'
#' @param found A result of [ldp()], [audit()] or [fas()].
#' @param data The data frame that was searched, or another with the same columns. A result holds no rows.
#' @param measure `"difference"`, `"ratio"` or `"odds_ratio"`.
#' @param target Whom the effect is about: `"all"`, `"treated"`, `"untreated"` or `"overlap"`.
#' @param arm,reference The two values of the exposure to compare. By default, the treated with the control, or for a
#'   numeric exposure one unit more with what each row had.
#' @param event The level of a categorical outcome that counts, where its labels do not say.
#' @param level The interval's coverage.
#' @param weights Frequency counts. By default, the column that the search was given.
#' @inheritParams ldp
#' @return A list of class `adjplug_effect`, with `estimate`, `lower`, `upper`, `standard_error` (of the logarithm, for
#'   a ratio), `p_value`, and `means`: the target's mean outcome under each arm. [tidy()] gives them as a row.
#' @examplesIf reticulate::py_module_available("adjplug")
#' found <- ldp(ToothGrowth, "supp", "len", pretreatment = "dose", assume_no_hidden_confounders = TRUE)
#' effect(found, ToothGrowth, arm = "OJ")
#' @export
effect <- function(found, data, ..., measure = "difference", target = "all", arm = NULL, reference = NULL,
                   event = NULL, level = 0.95, weights = NULL, progress = NULL) {
  check_result(found, data, weights)
  new_object(call_on_data("effect", environment(), ...), "adjplug_effect")
}

#' @rdname effect
#' @param x,object An effect.
#' @export
tidy.adjplug_effect <- function(x, ...) call_python("tidy", x = x)

#' @rdname effect
#' @param parm Unused.
#' @export
confint.adjplug_effect <- function(object, parm, level = object$level, ...) {
  stats::setNames(call_python("method", x = object, method = "interval", level = level), c("lower", "upper"))
}

#' Several adjustments side by side
#'
#' The crude estimate, the one for all declared columns, each candidate set's, and the result's own. It needs no set,
#' so it shows how much the choice matters when there is no answer. `plot()` draws a forest plot.
#'
#' @inheritParams effect
#' @param ... For `alternatives()`, options of [effect()]. For `plot()`, options of Python's plot.
#' @return A data frame with a row per `adjustment`: its `set`, `estimate`, `lower` and `upper`, or a `note` on why it
#'   has none. With several candidate sets, another row spans them all.
#' @examplesIf reticulate::py_module_available("adjplug")
#' found <- ldp(ToothGrowth, "supp", "len", pretreatment = "dose")
#' (compared <- alternatives(found, ToothGrowth, arm = "OJ"))
#' plot(compared)
#' @export
alternatives <- function(found, data, ..., weights = NULL) {
  check_result(found, data, weights)
  reply <- call_on_data("alternatives", environment(), ...)
  structure(reply$table, about = reply$about, class = c("adjplug_alternatives", "data.frame"))
}

#' @rdname alternatives
#' @param x What `alternatives()` returned, or some of its rows.
#' @inheritParams results
#' @export
plot.adjplug_alternatives <- function(x, file = NULL, ...) {
  sets <- lapply(x$set, function(members) if (!is.null(members)) as.list(members))
  draw("plot_alternatives", file, table = x, sets = sets, about = attr(x, "about"), ...)
  invisible(x)
}

# subset() would drop what the plot needs to know of the measure.
#' @export
`[.adjplug_alternatives` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part)) attr(part, "about") <- attr(x, "about")
  part
}

check_result <- function(found, data, weights) {
  if (!inherits(found, "adjplug_result")) abort("`found` must be a result of ldp(), audit() or fas().")
  # The first stored format does not say whether the rows were counts.
  if (is.null(found$weighting) && is.null(weights) && found$rows_used > nrow(checked_frame(data))) {
    abort(
      "This saved result counted more people than the data has rows. Pass the counts as `weights`, ",
      "or `weights = rep(1, nrow(data))` if each row is one person."
    )
  }
}
