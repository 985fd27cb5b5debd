#' A trial's published results
#'
#' @param results One of:
#'   * a table or matrix of counts, with a row per arm and a column per outcome level;
#'   * a data frame in that shape, with the arms as its row names or its first column;
#'   * a data frame of arm, outcome level and count, as `as.data.frame(table(...))` gives;
#'   * for a continuous outcome, a matrix or data frame with the columns `mean`, `sd` and `n`;
#'   * a named list of those rows, such as `list(drug = c(yes = 19, no = 184), ...)`.
#' @param marginals The participants at baseline: a named list with one entry per covariate. An entry is one of:
#'   * a named vector or table of counts or shares per level, where 0 marks an exclusion criterion. For a column of
#'     numbers the names can be ranges, such as `"1-3"`, `"10+"` or `"<65"`;
#'   * `c(mean = , sd = )`, or `list(median = , iqr = c(, ))`, or `c(median = , q1 = , q3 = , min = , max = )`;
#'   * text as printed: `"44.1 (16.1)"`, `"53 (46-61)"`, and for a level or a yes/no column `"123 (45%)"`;
#'   * a data frame of ranges with the columns `from`, `to` and a count or share;
#'   * a list of any of these, named by arm, or a table with a row per level and a column per arm.
#'
#'   Or the whole of Table 1 as a data frame: the covariate, optionally its level, and then a column per arm.
#' @param adherence For intention-to-treat results, the share of each arm who took what they were assigned, as in
#'   `c(drug = 0.75)`. It is 1 for an arm that is not named.
#' @param subgroups Results from a forest plot: a list named by column, of lists named by level or range. Each result
#'   is in the form of the trial's own, or is itself a trial of any form.
#' @return An object of class `adjplug_trial`, for [fas()].
#' @seealso [trial_from_effect()] and [trial_from_risks()], for papers that print no counts.
#' @examplesIf adjplug_available()
#' trial(rbind(drug = c(yes = 19, no = 184), placebo = c(yes = 10, no = 207)),
#'       marginals = list(diabetes = c(no = 420, yes = 0), age = c(drug = "53 (46-61)", placebo = "52 (45-61)")))
#' trial(data.frame(arm = c("drug", "placebo"), mean = c(5.1, 4.2), sd = 2, n = 150), adherence = c(drug = 0.8))
#' @export
trial <- function(results, marginals = NULL, adherence = NULL, subgroups = NULL) {
  rows <- trial_rows(results)
  continuous <- length(rows) > 0 && setequal(names(rows[[1]]), c("mean", "sd", "n"))
  new_trial("trial", list(results = rows), marginals, adherence, subgroups, trial_rows, continuous = continuous)
}

#' A trial that prints an effect, or risks with intervals
#'
#' @param measure `"difference"`, `"ratio"`, `"odds_ratio"` or `"hazard_ratio"`, or a usual spelling such as `"RR"`.
#' @param estimate The effect. A difference of risks is a share: -0.05 for five points fewer.
#' @param interval Its confidence interval, as `c(low, high)`.
#' @param arm,reference The exposure's levels that the effect compares.
#' @param standard_error In place of the interval: that of the difference, or of the ratio's logarithm.
#' @param level The confidence level of the intervals, those of the subgroups included.
#' @param event The outcome level that the effect or the risks are about.
#' @param participants The trial's size: one number, or a vector named by arm.
#' @param risks Each arm's risk and its interval, as shares, such as Kaplan-Meier estimates: a named list of
#'   `c(risk, low, high)`, or a matrix or data frame with a row per arm and those three columns.
#' @param subgroups Results from a forest plot: a list named by column, of lists named by level or range. Each result
#'   is `c(estimate, low, high)` for an effect, or is like `risks`, or is itself a trial of any form.
#' @inheritParams trial
#' @return An object of class `adjplug_trial`, for [fas()].
#' @examplesIf adjplug_available()
#' trial_from_effect("RR", 0.69, c(0.54, 0.89), arm = "drug", reference = "placebo",
#'                   subgroups = list(age = list("<65" = c(0.62, 0.45, 0.86), ">=65" = c(0.8, 0.54, 1.18))))
#' trial_from_risks(list(drug = c(0.42, 0.35, 0.49), placebo = c(0.56, 0.50, 0.62)), participants = 686)
#' @export
trial_from_effect <- function(measure, estimate, interval = NULL, arm, reference, standard_error = NULL, level = 0.95,
                              event = NULL, participants = NULL, marginals = NULL, adherence = NULL,
                              subgroups = NULL) {
  if (missing(arm) || missing(reference)) abort("Name the two arms that are compared, as `arm` and `reference`.")
  effect <- list(
    measure = measure, estimate = estimate, interval = interval, standard_error = standard_error, level = level,
    arm = arm, reference = reference, event = event
  )
  fields <- c(lapply(effect, unname), list(participants = participants)) # coef() and confint() name their numbers
  new_trial("trial_from_effect", fields, marginals, adherence, subgroups, identity)
}

#' @rdname trial_from_effect
#' @export
trial_from_risks <- function(risks, level = 0.95, event = NULL, participants = NULL, marginals = NULL,
                             adherence = NULL, subgroups = NULL) {
  fields <- list(arms = trial_rows(risks), level = level, event = event, participants = participants)
  new_trial("trial_from_risks", fields, marginals, adherence, subgroups, trial_rows)
}

# `read` translates a subgroup's results, which are in the form of the trial's own.
new_trial <- function(form, fields, marginals, adherence, subgroups, read, ...) {
  if (length(names(adherence)) < length(adherence)) abort("`adherence` must be named by arm, as in c(drug = 0.75).")
  shared <- list(marginals = read_baseline(marginals), adherence = adherence, subgroups = read_parts(subgroups, read))
  stored <- do.call(call_python, c(list(form), fields, shared[lengths(shared) > 0], list(...)))
  fields <- c(fields, list(marginals = marginals, adherence = adherence, subgroups = subgroups))
  new_object(list(fields = fields, stored = stored), "adjplug_trial")
}

#' @export
print.adjplug_trial <- function(x, ...) {
  given <- function(name) unclass(x)[[name]]
  line <- function(title, items) if (length(items) > 0) cat(title, toString(items), "\n")
  by_arm <- function(values) trimws(paste(names(values), unlist(values)))
  interval <- paste0(100 * given("level"), "% CI")
  if (!is.null(given("results"))) {
    cat("A trial with", length(x$results), "arms:\n")
    levels <- unique(unlist(lapply(x$results, names)))
    print(do.call(rbind, lapply(x$results, function(row) stats::setNames(unlist(row)[levels], levels))))
  } else if (!is.null(given("arms"))) {
    cat("A trial with ", length(x$arms), " arms, each with its risk and ", interval, ":\n", sep = "")
    for (arm in names(x$arms)) line(paste0("  ", arm, ":"), unlist(x$arms[[arm]]))
  } else {
    spread <- c(paste(interval, paste(x$interval, collapse = " to ")), paste("standard error", x$standard_error))
    cat("A trial of ", format(x$arm), " against ", format(x$reference), ": ", x$measure, " ", x$estimate, sep = "")
    cat(" (", spread[[1 + is.null(x$interval)]], ")\n", sep = "")
  }
  line("Event:", given("event"))
  line("Participants:", by_arm(given("participants")))
  line("Adherence:", by_arm(given("adherence")))
  line("Reported at baseline:", baseline_names(given("marginals")))
  line("Subgroups by:", names(given("subgroups")))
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

read_parts <- function(subgroups, read) {
  if (length(subgroups) > 0 && (!is.list(subgroups) || is.null(names(subgroups)))) {
    abort("`subgroups` must be a list named by column, as in list(sex = list(f = ..., m = ...)).")
  }
  lapply(subgroups, function(parts) {
    if (is.matrix(parts) || is.data.frame(parts)) parts <- trial_rows(parts)
    if (is.null(names(parts)) || inherits(parts, "adjplug_trial")) abort("Each subgroup must be named by its level.")
    lapply(parts, function(part) if (inherits(part, "adjplug_trial")) part else read(part))
  })
}

read_baseline <- function(marginals) {
  if (is.matrix(marginals) || is.data.frame(marginals)) {
    return(with_row_labels(marginals))
  }
  if (length(names(marginals)) < length(marginals)) abort("`marginals` must be a list named by column.")
  Map(read_marginal, marginals, names(marginals))
}

baseline_names <- function(marginals) {
  if (is.null(ncol(marginals)) || length(dim(marginals)) == 1) {
    return(names(marginals))
  }
  setdiff(trimws(with_row_labels(marginals)[[1]]), c("", NA))
}

# Row names do not cross to Python, so they become the first column.
with_row_labels <- function(table) {
  frame <- if (is.matrix(table)) as.data.frame.matrix(table) else as.data.frame(table)
  if (is.character(attr(frame, "row.names"))) cbind(" " = rownames(frame), frame) else frame
}

read_marginal <- function(entry, name, is_pair = FALSE) {
  if (is.data.frame(entry) && ncol(entry) == 3 && identical(names(entry)[1:2], c("from", "to"))) {
    return(named(Map(list, entry$from, entry$to), encode(as.list(entry[[3]]), name), name))
  }
  if (is.matrix(entry) || is.data.frame(entry)) {
    frame <- with_row_labels(entry)
    if (is.numeric(frame[[1]]) || ncol(frame) < 3) abort("The table for `", name, "` needs names: levels by arms.")
    return(lapply(frame[-1], stats::setNames, frame[[1]]))
  }
  if (is_pair) {
    return(unname(entry)) # quantile() names its numbers
  }
  if (is.null(names(entry)) && length(entry) != 1) {
    abort("The marginals of `", name, "` need names, as in c(no = 420, yes = 0) or c(mean = 44, sd = 16).")
  }
  if (!is.list(entry) || is.null(names(entry))) {
    return(entry)
  }
  Map(read_marginal, entry, name, tolower(names(entry)) %in% c("iqr", "range"))
}
