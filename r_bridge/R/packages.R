# Python asks for the other packages' verdicts through this function, under reticulate and under rpy2 alike.
# It returns TRUE or FALSE, or a string that says why there is no verdict.
ask_package <- function(question) {
  if (!requireNamespace(question$package, quietly = TRUE)) {
    return("it is not installed")
  }
  nodes <- lapply(question[c("x", "y", "z")], function(numbers) as.integer(unlist(numbers)))
  ask <- switch(question$package, dagitty = ask_dagitty, pcalg = ask_pcalg)
  failed <- function(condition) paste("it said:", trimws(conditionMessage(condition)))
  # pcalg reports a graph that it cannot handle with a mere message, and then answers anyway.
  verdict <- tryCatch(ask(question, nodes), error = failed, message = failed)
  if (length(verdict) == 1 && !is.na(verdict)) verdict else "it gave no verdict"
}

ask_dagitty <- function(question, nodes) {
  nodes <- lapply(nodes, as.character)
  dagitty::isAdjustmentSet(question$text, nodes$z, nodes$x, nodes$y)
}

ask_pcalg <- function(question, nodes) {
  cells <- matrix(question$cells, sqrt(length(question$cells)))
  pcalg::gac(cells, nodes$x, nodes$y, nodes$z, type = question$kind)$gac
}
