#' A time to an event as the outcome
#'
#' Effects are on the risk of the event by a horizon. [ldp()], [audit()], [partition()], [fas()] and [carry_over()]
#' take such an outcome in three forms:
#'   * an expression in the data's columns, as in `Surv(time, status == 2)`;
#'   * the name of a `Surv` column;
#'   * `Survival("time", "status")`, which also reads labels such as "alive" and "dead", and needs no other package.
#'
#' A `Surv` must be right-censored. If its event is a factor, the first level means censored, `cause` names the event
#' that counts, and the others compete with it. Columns that only repeat its time or its event are left out.
#'
#' @param time,event The names of the columns that say when follow-up ended, and how.
#' @param horizon The time by which the event counts. By default, that to which a fifth of each arm is followed.
#' @param cause The event that counts, if there are several.
#' @param censored The values of `event` that mean no event was seen, if they do not say so themselves.
#' @return An outcome, of class `adjplug_survival`.
#' @examplesIf adjplug_available() && requireNamespace("survival")
#' library(survival)
#' found <- ldp(gbsg, "hormon", Surv(rfstime, status), horizon = 1826,
#'              pretreatment = c("age", "meno", "nodes"), assume_no_hidden_confounders = TRUE)
#' (hazard <- effect(found, gbsg, measure = "hazard_ratio"))
#' plot(hazard)
#' coxph(formula(found), gbsg)
#' @export
Survival <- function(time, event, horizon = NULL, cause = NULL, censored = NULL) {
  if (!is_name(time) || !is_name(event)) abort("Survival() takes the names of two columns, each in quotes.")
  given <- list(time = time, event = event, horizon = horizon, cause = cause, censored = censored)
  structure(lapply(given, unname), class = "adjplug_survival")
}

is_name <- function(value) is.character(value) && length(value) == 1

is_surv_call <- function(code) is.call(code) && deparse1(code[[1]]) %in% c("Surv", "survival::Surv")

# A column's name, or a Survival(). One that comes from a Surv has the `source` that gives its columns in any frame.
read_outcome <- function(outcome, code, caller, data, horizon, cause) {
  if (!is_surv_call(code)) code <- outcome
  if (inherits(code, "formula")) {
    if (length(code) > 2) abort("`outcome` takes no model. Give the outcome alone, and covariates in `pretreatment`.")
    code <- if (is.name(code[[2]])) as.character(code[[2]]) else code[[2]]
  }
  if (inherits(code, "Surv")) {
    abort("A Surv outcome must come from the data. Put it in a column and name that, or write Surv(time, event) here.")
  }
  if (is_name(code) && inherits(data[[code]], "Surv")) code <- as.name(code)
  if (is.language(code)) code <- from_surv(with_constants(code, data, caller), data)
  options <- Filter(Negate(is.null), list(horizon = unname(horizon), cause = unname(cause)))
  if (!inherits(code, "adjplug_survival")) {
    if (length(options) > 0) abort("`", names(options)[[1]], "` needs a time to an event, as in Surv(time, event).")
    return(code)
  }
  code[names(options)] <- options
  if (!is.null(code$horizon) && !is.numeric(code$horizon)) abort("`horizon` must be a number, in the times' units.")
  code
}

# A result holds no rows and no environment, so whatever is not a column has to be a constant.
with_constants <- function(code, data, caller) {
  constants <- sapply(setdiff(all.vars(code), names(data)), get0, envir = caller, simplify = FALSE)
  for (name in names(constants)) {
    value <- constants[[name]]
    if (is.null(value) || !is.atomic(value) || length(value) >= nrow(data)) {
      abort("`", name, "` in ", deparse1(code), " is not a column of the data. Name the columns alone, without `$`.")
    }
  }
  if (is_surv_call(code)) code[[1]] <- quote(survival::Surv)
  do.call(substitute, list(code, constants))
}

from_surv <- function(source, data) {
  ends <- surv_ends(source, data)
  if (is.call(source)) {
    parts <- as.list(match.call(survival::Surv, source))
    parts <- list(parts$time, if (is.null(parts$event)) parts$time2 else parts$event)
    labels <- vapply(parts, function(part) if (is.null(part)) "event" else deparse1(part), "")
  } else {
    parts <- list(NULL, source)
    labels <- c("time", as.character(source))
  }
  copies <- Filter(function(name) repeats(data[[name]], ends), names(data))
  sole <- Filter(function(names) length(names) == 1, lapply(parts, all.vars)) # in exit - age, age may confound
  replaced <- union(copies, unlist(sole))
  others <- setdiff(names(data), replaced)
  labels <- make.unique(c(others, labels))[length(others) + 1:2]
  outcome <- Survival(labels[[1]], labels[[2]], censored = ends$censored)
  structure(outcome, source = source, replaced = replaced)
}

surv_ends <- function(source, data) {
  absent <- setdiff(all.vars(source), names(data))
  if (length(absent) > 0) abort("The outcome's column `", absent[[1]], "` is not in the data.")
  unread <- function(condition) { # Surv() only warns of a third code, and then takes 0 for missing
    abort(
      deparse1(source), " could not be read: ", conditionMessage(condition), ". For several kinds of event, ",
      "use factor(event) with `cause`. For labels, use Survival()."
    )
  }
  surv <- tryCatch(eval(source, data, globalenv()), error = unread, warning = unread)
  if (!inherits(surv, "Surv") || !attr(surv, "type") %in% c("right", "mright")) {
    abort(
      deparse1(source), " must be a right-censored Surv(time, event). Late entry, intervals and exposures that ",
      "change during follow-up are not supported."
    )
  }
  states <- attr(surv, "states")
  ends <- list(time = unclass(surv)[, "time"], event = as.integer(unclass(surv)[, "status"]), censored = 0)
  if (!is.null(states)) {
    ends$censored <- make.unique(c(states, "censored"))[[length(states) + 1]]
    ends$event <- factor(ends$event, 0:length(states), c(ends$censored, states))
  }
  if (!ends$censored %in% ends$event) ends$censored <- list()
  ends
}

# Whether a column is the time in other units, or the event under other labels.
repeats <- function(column, ends) {
  if (!is.atomic(column) || !is.null(dim(column))) {
    return(FALSE)
  }
  same <- function(rows) {
    values <- column[rows]
    kinds <- ends$event[rows]
    ratio <- if (is.double(unclass(values)) || is.numeric(values)) as.double(values) / ends$time[rows] else NA
    ratio <- ratio[!is.nan(ratio)]
    is_time <- all(is.finite(ratio)) && all(ratio > 0 & abs(ratio / ratio[1] - 1) < 1e-9)
    is_time || identical(match(values, values), match(kinds, kinds))
  }
  same(seq_len(min(length(column), 100))) && same(TRUE) # a few rows rule out most columns
}

with_outcome <- function(data, outcome) {
  if (is.null(attr(outcome, "source"))) {
    return(data)
  }
  ends <- surv_ends(attr(outcome, "source"), data)
  data[intersect(attr(outcome, "replaced"), names(data))] <- NULL
  data[c(outcome$time, outcome$event)] <- ends[c("time", "event")]
  data
}

# The left side for coxph(), which treats competing events as censoring. `settled` has the cause that Python chose.
surv_term <- function(outcome, settled, data) {
  source <- attr(outcome, "source")
  if (!is.null(source)) {
    cause <- match(settled$cause, as_text(attr(eval(source, data, globalenv()), "states")))
    by_cause <- bquote(survival::Surv(.(source)[, "time"], .(source)[, "status"] == .(cause)))
    return(if (is.na(cause)) source else by_cause)
  }
  plain <- function(name) {
    if (identical(as_plain(data[[name]]), data[[name]])) as.name(name) else call("as_plain", as.name(name))
  }
  labels <- unique(as_plain(data[[outcome$event]]))
  status <- call_python("status", column = list2DF(list(column = labels)), cause = settled$cause)$column == 1
  labels <- as.vector(labels)
  event <- bquote(.(status)[match(.(plain(outcome$event)), .(labels))])
  cause <- labels[which(status)[1]]
  if (identical(status, labels == cause)) event <- call("==", plain(outcome$event), cause)
  time <- if (is.numeric(data[[outcome$time]])) plain(outcome$time) else call("as_numbers", as.name(outcome$time))
  bquote(survival::Surv(.(time), .(event)))
}
