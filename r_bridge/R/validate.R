#' Check an adjustment set against a graph
#'
#' Applies the generalized adjustment criterion, and asks dagitty and pcalg for their verdicts too. A package that
#' is not installed, or is known to get such a case wrong, is reported as not checked.
#'
#' @param found A result of [ldp()], [audit()] or [fas()], or a character vector of names.
#' @param graph A dagitty object, dagitty text, or ggdag's `tidy_dagitty`.
#' @param exposure,outcome One name or several. The default is the result's; for a plain set, the graph's.
#' @return A list of class `adjplug_report`: `valid`; the `reason` if it is not; `verdicts`, a named logical
#'   vector with `NA` for not checked; and `not_checked`, which says why.
#' @examplesIf adjplug_available()
#' graph <- "dag { drug [exposure]  stroke [outcome]  age -> {drug stroke}  drug -> pressure -> stroke }"
#' validate("age", graph)
#' validate(c("age", "pressure"), graph)$reason
#' @export
validate <- function(found, graph, exposure = NULL, outcome = NULL) {
  if (is.null(found)) {
    abort("There is no set to validate. The empty set is character(0).", class = "adjplug_not_identified")
  }
  if (!inherits(found, "adjplug_result")) found <- unname(found)
  reply <- call_python("validate",
    found = found, graph = dagitty_text(graph), ask = encoded(ask_package), exposure = exposure, outcome = outcome
  )
  new_object(reply, "adjplug_report")
}

#' A result as a dagitty graph
#'
#' Marks the result's exposure, outcome and adjustment set on your graph, ready for dagitty and ggdag. Without a
#' graph it draws a sketch: each member of the set as a common cause, and the instruments and causes of the outcome
#' that [ldp()] knows to precede the exposure. The sketch is a start for your own graph, not a learned one.
#'
#' @param found A result of [ldp()] or [fas()] that has an adjustment set.
#' @inheritParams validate
#' @return A dagitty object.
#' @examplesIf adjplug_available() && requireNamespace("dagitty")
#' found <- ldp(ToothGrowth, "supp", "len", pretreatment = "dose", assume_no_hidden_confounders = TRUE)
#' as_dagitty(found)
#' @export
as_dagitty <- function(found, graph = NULL) {
  stopifnot(inherits(found, "adjplug_result"))
  marked <- dagitty::dagitty(call_python("dagitty", found = found, graph = dagitty_text(graph)))
  structure(marked, labels = attr(as_plain_graph(graph), "labels")) # where ggdag keeps them
}

as_plain_graph <- function(graph) if (inherits(graph, "tidy_dagitty")) graph$dag else graph

dagitty_text <- function(graph) {
  graph <- as_plain_graph(graph)
  if (is.null(graph)) {
    return(NULL)
  }
  if (!is.character(graph)) abort("`graph` must be a dagitty object or dagitty text.")
  paste(unclass(graph), collapse = "\n")
}
