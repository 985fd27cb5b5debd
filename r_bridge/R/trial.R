#' A trial's published results
#'
#' @param results One of:
#'   * a table or matrix of counts, with a row per arm and a column per outcome level;
#'   * a data frame in that shape, with the arms as its row names or its first column;
#'   * a data frame of arm, outcome level and count, as `as.data.frame(table(...))` gives;
#'   * for a continuous outcome, a matrix or data frame with the columns `mean`, `sd` and `n`;
#'   * a named list of those rows, such as `list(drug = c(yes = 19, no = 184), ...)`.
#' @param marginals The participants at baseline, all arms together: a named list with one entry per covariate.
#'   An entry is a named vector or table of counts or shares per level, where 0 marks an exclusion criterion;
#'   or `c(mean = , sd = )`; or a data frame of ranges with the columns `from`, `to` and a count or share.
#' @return An object of class `adjplug_trial`, for [fas()].
#' @examplesIf reticulate::py_module_available("adjplug")
#' trial(rbind(drug = c(yes = 19, no = 184), placebo = c(yes = 10, no = 207)),
#'       marginals = list(diabetes = c(no = 420, yes = 0)))
#' trial(data.frame(arm = c("drug", "placebo"), mean = c(5.1, 4.2), sd = 2, n = 150))
#' @export
trial <- function(results, marginals = NULL) {
  rows <- trial_rows(results)
  continuous <- length(rows) > 0 && setequal(names(rows[[1]]), c("mean", "sd", "n"))
  if (length(names(marginals)) < length(marginals)) abort("`marginals` must be a list named by column.")
  baseline <- if (length(marginals) > 0) Map(read_marginal, marginals, names(marginals))
  stored <- call_python("trial", results = rows, marginals = baseline, continuous = continuous)
  new_object(list(fields = list(results = rows, marginals = marginals), stored = stored), "adjplug_trial")
}

#' @export
print.adjplug_trial <- function(x, ...) {
  cat("A trial with", length(x$results), "arms:\n")
  levels <- unique(unlist(lapply(x$results, names)))
  print(do.call(rbind, lapply(x$results, function(row) stats::setNames(unlist(row)[levels], levels))))
  if (length(x$marginals) > 0) cat("Reported at baseline:", toString(names(x$marginals)), "\n")
  invisible(x)
}

# A named list with a named vector for each arm.
trial_rows <- function(results) {
  if (is.data.frame(results)) results <- frame_as_matrix(results)
  if (is.list(results) && !is.null(names(results))) {
    return(results)
  }
  if (!is.matrix(results) || is.null(rownames(results)) || is.null(colnames(results))) {
    abort("A trial needs a table with a named row for each arm and a named column for each outcome level.")
  }
  rows <- lapply(seq_len(nrow(results)), function(i) stats::setNames(as.vector(results[i, ]), colnames(results)))
  stats::setNames(rows, rownames(results))
}

frame_as_matrix <- function(frame) {
  has_row_names <- is.character(attr(frame, "row.names"))
  frame <- as.data.frame(frame)
  if (has_row_names && all(vapply(frame, is.numeric, logical(1)))) {
    return(as.matrix(frame))
  }
  if (ncol(frame) < 3) abort("A trial's data frame needs its arms as row names or in its first column.")
  arms <- as.character(frame[[1]])
  if (ncol(frame) == 3 && (anyDuplicated(arms) || !is.numeric(frame[[2]]))) {
    if (anyDuplicated(frame[1:2]) || anyNA(frame)) abort("A trial needs one count for each arm and outcome level.")
    return(tapply(frame[[3]], list(arms, as.character(frame[[2]])), identity, default = 0))
  }
  `rownames<-`(as.matrix(frame[-1]), arms)
}

read_marginal <- function(entry, name) {
  if (is.data.frame(entry) && ncol(entry) == 3 && identical(names(entry)[1:2], c("from", "to"))) {
    return(named(Map(list, entry$from, entry$to), encode(as.list(entry[[3]]), name), name))
  }
  if (is.data.frame(entry) || is.null(names(entry))) {
    abort("The marginals of `", name, "` need names, as in c(no = 420, yes = 0) or c(mean = 44, sd = 16).")
  }
  entry
}
