# A model has to read each column as adjplug did, or it adjusts for something else. adjplug/data/formula.py writes the
# same terms for statsmodels.
model_terms <- function(found, data, knots, products) {
  lines <- lapply(found$adjustment_set, function(name) {
    if (is.na(name) || !nzchar(name)) abort("A column that has to be adjusted for has no name. Name it.")
    line_term(found, name, data[[name]])
  })
  bends <- function(line, knots) lapply(unlist(knots), function(knot) call("pmax", line, knot))
  own <- unlist(Map(function(line, knots) c(line, bends(line, knots)), lines, knots[seq_along(lines)]))
  c(own, lapply(products, function(pair) call(":", lines[[pair[[1]]]], lines[[pair[[2]]]])))
}

# Few whole numbers stay numbers here, as a dose or a count, unless the user called the exposure's categories.
pair_terms <- function(found, data, outcome) {
  lapply(c(exposure = "exposure", outcome = "outcome"), function(role) {
    name <- found[[role]]
    if (is.list(name)) {
      return(surv_term(outcome, name, data))
    }
    codes <- role == "exposure" && !as_text(name) %in% names(found$readings)
    line_term(found, name, data[[name]], codes)
  })
}

line_term <- function(found, name, column, codes = TRUE) {
  term <- as.name(name)
  plain <- as_plain(column)
  categorical <- name %in% found$categorical
  if (categorical && (is.factor(plain) || is.character(plain) || is.logical(plain))) {
    if (!identical(plain, column)) term <- call("as_plain", term)
    untidy <- as_text(name) %in% names(found$readings) || any(grepl("^\\s*$", unique(plain), useBytes = TRUE))
    return(if (untidy) merged_levels(term, plain) else term)
  }
  if (!is.numeric(column) || is.object(column)) term <- call("as_numbers", term)
  if (categorical && codes && length(unique(plain[!is.na(plain)])) > 2) call("factor", term) else term
}

# Left alone, a blank or a second spelling would be a level, and perhaps the one that the others are compared with.
merged_levels <- function(term, column) {
  codes <- call_python("codes", data = list2DF(list(column = column)))$column
  firsts <- which(!duplicated(column) & !is.na(codes))
  firsts <- firsts[order(if (is.factor(column)) column[firsts] else tolower(trimws(as_text(column[firsts]))))]
  spellings <- as.character(column[firsts])
  call("factor", term, levels = spellings, labels = spellings[match(codes[firsts], codes[firsts])])
}

# Dates, and numbers in any wrapping, by the code that read them for the search.
as_numbers <- function(column) call_python("numbers", data = list2DF(list(column = column)))$column

#' @rdname results
#' @importFrom stats formula
#' @export
formula.adjplug_result <- function(x, response = c("outcome", "exposure"), ...) {
  if (is.null(x$adjustment_set)) abort(attr(x, "text"), class = "adjplug_not_identified")
  if ("." %in% c(x$exposure, x$adjustment_set)) abort("In a formula, `.` means every column. Rename that column.")
  response <- match.arg(response)
  pair <- attr(x, "pair_terms")
  if (is.null(pair)) pair <- lapply(x[c("exposure", "outcome")], as.name) # the first stored format has none
  terms <- c(if (response == "outcome") pair$exposure, attr(x, "model_terms"))
  right <- if (length(terms) == 0) 1 else Reduce(function(left, term) call("+", left, term), terms)
  model <- call("~", pair[[response]], right)
  readers <- list(as_numbers = as_numbers, as_plain = as_plain)
  scope <- parent.frame()
  if (any(names(readers) %in% all.names(model))) scope <- list2env(readers, parent = scope)
  stats::as.formula(model, env = scope)
}
