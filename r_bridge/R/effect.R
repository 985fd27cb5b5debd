#' The effect, with its interval
#'
#' A cross-fitted, doubly robust estimate, adjusted for a result's set. Its models find curves, steps and products
#' unaided. It refuses a target that it could only extrapolate to, and names one that works.
#'
#' @param found A result of [ldp()] or [fas()].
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
  if (!inherits(found, "adjplug_result")) abort("`found` must be a result of ldp() or fas().")
  reply <- call_python("effect", ...,
    x = found, data = checked_frame(data), measure = measure, target = target, arm = arm, reference = reference,
    event = event, level = level, weights = encode_weights(weights), progress = progress
  )
  new_object(reply, "adjplug_effect")
}

#' @rdname effect
#' @param x An effect.
#' @export
tidy.adjplug_effect <- function(x, ...) call_python("tidy", x = x)
