#' Find an adjustment set with the help of a trial
#'
#' Scores each set by how well the data, adjusted for it, predicts a trial's published results
#' (Triantafillou and Cooper 2021), beside the hypothesis that no set exists.
#'
#' @inheritParams ldp
#' @param trial A [trial()], anything that `trial()` takes, or an unnamed list of trials of one question.
#' @param prior `"graphical"` counts the causal graphs that fit the data. It needs clingo and very few columns.
#' @param rng The seed of the posterior draws. R's own random state is not used.
#' @return A list of class `adjplug_fas`; see [effect()], [results] and [contrast()] for its methods.
#'   * `verdict`: `"supported"`, or `"compatible"` if the trial agrees with the set but is too small to bound its bias,
#'     with a set; `"none_exists"` or `"undetermined"` without.
#'   * `adjustment_set`: the names to adjust for, `character(0)` to adjust for nothing, or `NULL` for no answer.
#'   * `bias`: the best set's difference less the trial's, as its `estimate`, `error` and 95% `bound`. For an event,
#'     `ratio_bound` is the factor by which its risk ratio may be off.
#'   * `precedence`: for each candidate, the probability that it precedes the exposure. `doubtful` names the columns on
#'     whose order the answer turns, and `undeclared` those that `pretreatment` left out.
#'   * `estimate`: a row per arm and a column per outcome level, or one called `mean`; or `NULL`.
#'   * `ranking`: each hypothesis with its probability and its own estimate.
#'   * `inclusion`, `no_set_probability` and `empty_strata`.
#'   * `untested`: columns that could not be used, and may confound.
#'   * `tolerance`, `failed_controls`, `rows_lost`, `gaps`, `readings` and `set_aside`, as for [ldp()].
#' @examplesIf adjplug_available()
#' set.seed(1)
#' records <- data.frame(old = runif(5000) < 0.5)
#' records$drug <- runif(5000) < 0.2 + 0.6 * records$old
#' records$pain <- runif(5000) < 0.1 + 0.1 * records$drug + 0.4 * records$old
#' published <- rbind("TRUE" = c("TRUE" = 400, "FALSE" = 600), "FALSE" = c("TRUE" = 300, "FALSE" = 700))
#' fit <- fas(records, "drug", "pain", published)
#' fit
#' contrast(fit, "ratio")
#' predict(fit, data.frame(old = c(FALSE, TRUE)))
#' @export
fas <- function(data, exposure, outcome, trial, ..., pretreatment = NULL, require = NULL, forbid = NULL,
                tiers = NULL, instruments = NULL, negative_controls = NULL, tolerance = NULL, categorical = NULL,
                numeric = NULL, prior = "default", weights = NULL, horizon = NULL, cause = NULL, cluster = NULL,
                survey_weights = NULL, strata = NULL, sampling_units = NULL, rng = NULL, progress = NULL) {
  trial <- as_trials(trial)
  new_result(search_with("fas", environment(), parent.frame(), ...), "adjplug_fas")
}

#' Effects, intervals and predictions from FAS
#'
#' `contrast()` compares each arm with the reference, averaged over the hypotheses. `comparison()` sets that beside
#' the same contrast from the trial alone, unadjusted, and from the most probable sets. `confint()` bounds the
#' `estimate`. `predict()` gives each person's outcome under each arm, and needs a set.
#'
#' @param object A result of [fas()].
#' @param measure `"difference"` (of risks or means), `"ratio"`, `"odds_ratio"` or `"hazard_ratio"`.
#' @param target `"all"` the rows, or `"trial"` for people like the participants. [effect()] has the others.
#' @param reference The arm to compare with.
#' @param level The probability that a credible interval holds.
#' @param sets How many sets to show.
#' @param newdata A data frame with the adjustment set's columns.
#' @param parm,... Unused.
#' @return A data frame. `confint()` returns two, `lower` and `upper`, each shaped like the `estimate`.
#' @examplesIf adjplug_available()
#' fit <- fas(ToothGrowth, "supp", "len", data.frame(arm = c("OJ", "VC"), mean = c(21, 17), sd = 7, n = 100))
#' comparison(fit, reference = "VC")
#' confint(fit, level = 0.9)
#' @export
contrast <- function(object, measure = "difference", reference = NULL, level = 0.95, target = "all") {
  call_method(object, "contrast", measure = measure, reference = reference, level = level, target = target)
}

#' @rdname contrast
#' @export
comparison <- function(object, measure = "difference", reference = NULL, level = 0.95, sets = 5) {
  call_method(object, "comparison", measure = measure, reference = reference, level = level, sets = sets)
}

#' @rdname contrast
#' @importFrom stats confint
#' @export
confint.adjplug_fas <- function(object, parm, level = 0.95, ...) {
  stats::setNames(call_method(object, "interval", level = level), c("lower", "upper"))
}

#' @rdname contrast
#' @importFrom stats predict
#' @export
predict.adjplug_fas <- function(object, newdata, ...) {
  call_method(object, "predict", people = checked_frame(newdata))
}

#' @export
confint.adjplug_ldp <- confint.adjplug_fas

#' @export
predict.adjplug_ldp <- function(object, ...) call_method(object, "predict")

call_method <- function(object, name, ...) {
  check_fas(object)
  call_python("method", x = object, method = name, ...)
}

check_fas <- function(object) {
  if (!inherits(object, "adjplug_fas")) {
    abort("This needs a result of fas(). For any result's effect and its interval, call effect(found, data).")
  }
}

as_trials <- function(given) {
  if (inherits(given, "adjplug_trial")) {
    return(given)
  }
  is_several <- is.list(given) && (is.null(names(given)) || all(vapply(given, inherits, NA, "adjplug_trial")))
  if (is_several) lapply(unname(given), as_trials) else trial(given)
}
