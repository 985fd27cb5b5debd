#' Find an adjustment set from observational data
#'
#' Local discovery by partitioning (Maasch et al. 2024) gives each column a role around the exposure and the
#' outcome. A set is returned when the data holds evidence for it, or under an assumption that you make.
#'
#' @param data A data frame or tibble, or a design from `survey::svydesign()`. Missing values, factors, text, logicals
#'   and dates are read as they are.
#' @param exposure A column's name.
#' @param outcome A column's name, or a time to an event such as `Surv(time, status)`: see [Survival()].
#' @inheritParams Survival
#' @param cluster The column whose values say which rows belong together, such as a person's visits. By default an
#'   identifier whose rows are plainly not independent is taken for it, and `FALSE` turns that off.
#' @param survey_weights,strata,sampling_units The columns of a survey's design. A result remembers them and `cluster`.
#' @param pretreatment Names of the columns that the exposure cannot affect.
#' @param assume_no_hidden_confounders `TRUE` to assume that every confounder is in the data.
#' @param require,forbid Names of the columns that the set must hold, and of those that are not to be used at all.
#' @param tiers A list of vectors of names, in order of time, the exposure among them. Earlier tiers count as
#'   `pretreatment`, and later ones as `forbid`.
#' @param instruments Names of causes of the exposure that reach the outcome only through it.
#' @param negative_controls Names of outcomes that share the confounders, and that the exposure cannot affect. They can
#'   only refute a set.
#' @param tolerance The bias, in the effect's own units, that a supported set may have.
#' @param categorical,numeric Names of columns to read as categories, or as amounts, whatever they look like.
#' @param ci_test A test's name, or a `function(a, b, given)` of column names that returns a p-value.
#' @param alpha The level of the tests of independence.
#' @param weights Frequency counts: the name of a column, or one count per row.
#' @param resamples How many resamples to draw, to report how stable each column's role and membership are.
#' @param progress Whether a long run shows a progress bar.
#' @param ... Further options of the Python function. An option left at `NULL` takes Python's default.
#' @return A list of class `adjplug_ldp`; see [effect()], [alternatives()] and [results] for its methods.
#'   * `adjustment_set`: the names to adjust for, `character(0)` to adjust for nothing, or `NULL` for no answer.
#'   * `verdict`: `"supported"`, `"compatible"` or `"assumed"` with a set; `"refuted"` or `"undetermined"` without.
#'   * `partition` and `reasons`: each column's role, and why it is in the set or not. `guessed` names the roles that
#'     are only guesses, and `followers` the declared columns that seem to follow the exposure.
#'   * `evidence`: the witnesses and the bias that they point to, for `best_set`, which is for inspection only. The bias
#'     times `unit` is in the effect's own units, as `tolerance` is. `failed_controls` refute the set.
#'   * `advice` and `candidate_sets` when there is no answer; `stability`.
#'   * `design`: the columns for `cluster` and a survey. `outcome$horizon`, for a time to an event.
#'   * `rows_used`, `rows_lost`, and `gaps`: how many rows lack each column.
#'   * `set_aside`: why each unused column could not be used. `readings`: how each doubtful one was read.
#' @examplesIf adjplug_available()
#' set.seed(1)
#' study <- data.frame(age = rnorm(5000), distance = rnorm(5000), genes = rnorm(5000))
#' study$dose <- study$age + study$distance + rnorm(5000)
#' study$recovery <- study$dose + study$age + study$genes + rnorm(5000)
#' found <- ldp(study, "dose", "recovery")
#' found
#' effect(found, study)
#' @export
ldp <- function(data, exposure, outcome, ..., pretreatment = NULL, assume_no_hidden_confounders = FALSE,
                require = NULL, forbid = NULL, tiers = NULL, instruments = NULL, negative_controls = NULL,
                tolerance = NULL, categorical = NULL, numeric = NULL, ci_test = "auto", alpha = NULL, weights = NULL,
                horizon = NULL, cause = NULL, cluster = NULL, survey_weights = NULL, strata = NULL,
                sampling_units = NULL, resamples = NULL, progress = NULL) {
  new_result(search_with("ldp", environment(), parent.frame(), ...), "adjplug_ldp")
}

#' Judge an adjustment set that you chose
#'
#' Uses the rule of [ldp()], and gives its verdicts.
#'
#' @inheritParams ldp
#' @param members The names in the set. `character(0)` asks whether no adjustment is needed.
#' @param assume_no_hidden_confounders `TRUE` to take the set to suffice unless the data refutes it.
#' @return As for [ldp()]. `followers` names the members that seem to follow the exposure, and `omitted` says how far
#'   each column that matters would move the estimate.
#' @examplesIf adjplug_available()
#' set.seed(1)
#' study <- data.frame(age = rnorm(5000), distance = rnorm(5000), genes = rnorm(5000))
#' study$dose <- study$age + study$distance + rnorm(5000)
#' study$recovery <- study$dose + study$age + study$genes + rnorm(5000)
#' audit(study, "dose", "recovery", "genes", instruments = "distance")
#' @export
audit <- function(data, exposure, outcome, members, ..., pretreatment = NULL, assume_no_hidden_confounders = FALSE,
                  require = NULL, forbid = NULL, tiers = NULL, instruments = NULL, negative_controls = NULL,
                  tolerance = NULL, categorical = NULL, numeric = NULL, ci_test = "auto", alpha = NULL, weights = NULL,
                  horizon = NULL, cause = NULL, cluster = NULL, survey_weights = NULL, strata = NULL,
                  sampling_units = NULL, resamples = NULL, progress = NULL) {
  if (is.null(members)) abort("There is no set to audit: NULL means no answer. The empty set is character(0).")
  new_result(search_with("audit", environment(), parent.frame(), ...), "adjplug_ldp")
}

#' Each column's role, by the published algorithm alone
#'
#' The confounders that this finds are a candidate set, not an answer. For an answer, use [ldp()].
#'
#' @inheritParams ldp
#' @return A character vector of roles, named by column.
#' @examplesIf adjplug_available()
#' partition(iris, "Petal.Length", "Petal.Width")
#' @export
partition <- function(data, exposure, outcome, ..., ci_test = "auto", alpha = NULL, weights = NULL, horizon = NULL,
                      cause = NULL, cluster = NULL, survey_weights = NULL, strata = NULL, sampling_units = NULL,
                      progress = NULL) {
  search_with("partition", environment(), parent.frame(), ...)$reply
}
