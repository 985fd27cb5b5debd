#' Find an adjustment set with the help of a trial
#'
#' Scores each set by how well the data, adjusted for it, predicts a trial's published results
#' (Triantafillou and Cooper 2021), beside the hypothesis that no set exists.
#'
#' @inheritParams ldp
#' @param trial A [trial()], anything that `trial()` takes, or an unnamed list of trials of one question.
#' @param ... Further options of the Python function.
#' @return A list of class `adjplug_fas`; see [results] for its methods.
#' @export
fas <- function(data, exposure, outcome, trial, ..., pretreatment = NULL, weights = NULL) {
  reply <- call_python("fas", ...,
    data = checked_frame(data), exposure = unname(exposure), outcome = unname(outcome), trial = as_trials(trial),
    pretreatment = unname(pretreatment), weights = encode_weights(weights)
  )
  new_result(reply, data, "adjplug_fas")
}

as_trials <- function(given) {
  if (inherits(given, "adjplug_trial")) {
    return(given)
  }
  is_several <- is.list(given) && (is.null(names(given)) || all(vapply(given, inherits, NA, "adjplug_trial")))
  if (is_several) lapply(unname(given), as_trials) else trial(given)
}
