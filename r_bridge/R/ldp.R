#' Find an adjustment set from observational data
#'
#' Local discovery by partitioning (Maasch et al. 2024) gives each column a role around the exposure and the
#' outcome. A set is returned when the data holds evidence for it, or under an assumption that you make.
#'
#' @param data A data frame or tibble. Missing values, factors, text, logicals and dates are read as they are.
#' @param exposure,outcome Column names.
#' @param pretreatment Names of the columns that the exposure cannot affect.
#' @param assume_no_hidden_confounders `TRUE` to assume that every confounder is in the data.
#' @param ci_test A test's name, or a `function(a, b, given)` of column names that returns a p-value.
#' @param alpha The level of the tests of independence.
#' @param weights Frequency counts: the name of a column, or one count per row.
#' @param resamples How many resamples to draw, to report how stable each column's role and membership are.
#' @param progress Whether a long run shows a progress bar.
#' @param ... Further options of the Python function. An option left at `NULL` takes Python's default.
#' @return A list of class `adjplug_ldp`; see [results] for its methods.
#'   * `adjustment_set`: the names to adjust for, `character(0)` to adjust for nothing, or `NULL` for no answer.
#'   * `verdict`: `"supported"`, `"assumed"` or `"undetermined"`.
#'   * `partition` and `reasons`: each column's role, and why it is in the set or not.
#'   * `evidence` for a supported set; `advice` and `candidate_sets` when there is no answer; `stability`.
#'   * `rows_used`, and `set_aside`: why each unused column could not be used.
#' @examplesIf reticulate::py_module_available("adjplug")
#' set.seed(1)
#' study <- data.frame(age = rnorm(5000), distance = rnorm(5000), genes = rnorm(5000))
#' study$dose <- study$age + study$distance + rnorm(5000)
#' study$recovery <- study$dose + study$age + study$genes + rnorm(5000)
#' found <- ldp(study, "dose", "recovery")
#' found
#' coef(lm(formula(found), study))
#' @export
ldp <- function(data, exposure, outcome, ..., pretreatment = NULL, assume_no_hidden_confounders = FALSE,
                ci_test = "auto", alpha = NULL, weights = NULL, resamples = NULL, progress = NULL) {
  reply <- call_python("ldp", ...,
    data = checked_frame(data), exposure = unname(exposure), outcome = unname(outcome),
    pretreatment = unname(pretreatment), assume_no_hidden_confounders = assume_no_hidden_confounders,
    ci_test = ci_test, alpha = alpha, weights = encode_weights(weights), resamples = resamples, progress = progress
  )
  new_result(reply, data, "adjplug_ldp")
}

#' Each column's role, by the published algorithm alone
#'
#' The confounders that this finds are a candidate set, not an answer. For an answer, use [ldp()].
#'
#' @inheritParams ldp
#' @return A character vector of roles, named by column.
#' @examplesIf reticulate::py_module_available("adjplug")
#' partition(iris, "Petal.Length", "Petal.Width")
#' @export
partition <- function(data, exposure, outcome, ..., ci_test = "auto", alpha = NULL, weights = NULL, progress = NULL) {
  call_python("partition", ...,
    data = checked_frame(data), exposure = unname(exposure), outcome = unname(outcome),
    ci_test = ci_test, alpha = alpha, weights = encode_weights(weights), progress = progress
  )
}

checked_frame <- function(data) {
  if (!is.data.frame(data)) abort("The data must be a data frame, not a ", class(data)[[1]], ". Use as.data.frame().")
  data
}

encode_weights <- function(weights) {
  if (is.numeric(weights)) encoded(numbers(weights)) else weights
}
