#' The effect, with its interval
#'
#' A cross-fitted, doubly robust estimate, adjusted for a result's set. Its models find curves, steps and products
#' unaided. It refuses a target that it could only extrapolate to, and names one that works. Where the set rests on a
#' witness, the interval allows for the bias that may be left.
#'
#' @param found A result of [ldp()], [audit()] or [fas()].
#' @param data The data frame or survey design that was searched, or another with the same columns. A result holds
#'   no rows.
#' @param measure `"difference"`, `"ratio"` or `"odds_ratio"`. A time to an event also has `"hazard_ratio"` and
#'   `"restricted_mean"`.
#' @param target Whom the effect is about: `"all"`, `"treated"`, `"untreated"` or `"overlap"`. After [fas()],
#'   `"trial"` is the people who are like its participants.
#' @param arm,reference The two values of the exposure to compare. By default, the treated with the control, or for a
#'   numeric exposure one unit more with what each row had.
#' @param event The level of a categorical outcome that counts, where its labels do not say.
#' @param level The interval's coverage.
#' @param weights Frequency counts. By default, the column that the search was given.
#' @inheritParams ldp
#' @return A list of class `adjplug_effect`, with `estimate`, `lower`, `upper`, `standard_error` (of the logarithm, for
#'   a ratio), `p_value`, and `means`: the target's mean outcome under each arm. For a time to an event, `curves`
#'   has the adjusted risk by arm and time. See [effect-methods] for `tidy()`, `coef()` and `plot()`, and [report()]
#'   for the write-up.
#' @examplesIf adjplug_available()
#' found <- ldp(ToothGrowth, "supp", "len", pretreatment = "dose", assume_no_hidden_confounders = TRUE)
#' effect(found, ToothGrowth, arm = "OJ")
#' @export
effect <- function(found, data, ..., measure = "difference", target = "all", arm = NULL, reference = NULL,
                   event = NULL, level = 0.95, weights = NULL, progress = NULL) {
  new_object(ask_result("effect", environment(), ...), "adjplug_effect")
}

#' Carry a benchmark over to another outcome
#'
#' The effect on an outcome that the trial did not measure, with the bias that it did measure in the interval. This
#' assumes that the other outcome is no more confounded than the trial's. The estimate adjusts for the set and for every
#' declared column. For the trial's own outcome in a wider population, pass that population to [effect()].
#'
#' @param found A result of [fas()] that has a set.
#' @param data The data that was searched, or a wider one with the same columns.
#' @param ... Options of [effect()].
#' @inheritParams ldp
#' @inheritParams effect
#' @return As for [effect()].
#' @examplesIf adjplug_available()
#' set.seed(1)
#' records <- data.frame(old = runif(5000) < 0.5)
#' records$drug <- runif(5000) < 0.2 + 0.6 * records$old
#' records$pain <- runif(5000) < 0.1 + 0.1 * records$drug + 0.4 * records$old
#' records$falls <- runif(5000) < 0.05 + 0.05 * records$drug + 0.1 * records$old
#' published <- rbind("TRUE" = c("TRUE" = 400, "FALSE" = 600), "FALSE" = c("TRUE" = 300, "FALSE" = 700))
#' fit <- fas(records, "drug", "pain", published, pretreatment = "old")
#' carry_over(fit, records, "falls", measure = "ratio")
#' @export
carry_over <- function(found, data, outcome, ..., horizon = NULL, cause = NULL, weights = NULL) {
  check_fas(found)
  question <- read_question(environment(), parent.frame())
  check_result(found, question$frame, question$design, weights)
  new_object(call_on_data("carry_over", question$arguments, ...), "adjplug_effect")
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
#' @examplesIf adjplug_available()
#' found <- ldp(ToothGrowth, "supp", "len", pretreatment = "dose")
#' (compared <- alternatives(found, ToothGrowth, arm = "OJ"))
#' plot(compared)
#' @export
alternatives <- function(found, data, ..., weights = NULL) {
  new_table(ask_result("alternatives", environment(), ...), "adjplug_alternatives")
}

#' @rdname alternatives
#' @param x What `alternatives()` returned, or some of its rows.
#' @inheritParams results
#' @export
plot.adjplug_alternatives <- function(x, file = NULL, ...) {
  draw("plot_alternatives", file, parts = alternatives_parts(x), ...)
  invisible(x)
}

alternatives_parts <- function(x) {
  sets <- lapply(x$set, function(members) if (!is.null(members)) as.list(members))
  list(table = x, sets = sets, about = attr(x, "about"))
}

new_table <- function(reply, class) structure(reply$table, about = reply$about, class = c(class, "data.frame"))

# subset() would drop what the plot needs to know of the measure.
#' @export
`[.adjplug_alternatives` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part)) attr(part, "about") <- attr(x, "about")
  part
}

#' @export
`[.adjplug_balance` <- `[.adjplug_alternatives`
