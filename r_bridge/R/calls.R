# How the arguments of a search, or of a question to its result, reach Python.

# The arguments of the function whose environment this is, but for `outcome`, which may be code about the data.
arguments_of <- function(.environment) {
  names <- setdiff(names(.environment), "...")
  is_absent <- function(name) identical(do.call(substitute, list(as.name(name), .environment)), quote(expr = ))
  absent <- Filter(is_absent, names)
  if (length(absent) > 0) abort("`", absent[[1]], "` is missing.")
  mget(setdiff(names, "outcome"), .environment)
}

# Puts the data and the outcome as Python takes them. `.caller` is where the user wrote the outcome.
read_question <- function(.environment, .caller) {
  given <- arguments_of(.environment)
  read <- read_data(given$data)
  for (option in intersect(c("cluster", SURVEY_OPTIONS), names(given))) {
    if (!is.null(given[[option]]) && !is.null(read$design) && option != "cluster") {
      abort("The data is a survey design, which has its own `", option, "`. Leave that option out.")
    }
    given[option] <- list(design_name(given[[option]], option))
  }
  code <- substitute(outcome, .environment)
  outcome <- read_outcome(.environment$outcome, code, .caller, read$frame, given$horizon, given$cause)
  given[c("horizon", "cause")] <- NULL
  given[c("data", "outcome")] <- list(with_outcome(read$frame, outcome), outcome)
  list(arguments = given, frame = read$frame, design = read$design)
}

search_with <- function(.name, .environment, .caller, ...) {
  question <- read_question(.environment, .caller)
  question$arguments[names(question$design)] <- question$design
  c(question, list(reply = call_on_data(.name, question$arguments, ...)))
}

ask_result <- function(.name, .environment, ...) {
  given <- arguments_of(.environment)
  read <- read_data(given$data)
  check_result(given$found, read$frame, read$design, given$weights)
  given$data <- with_outcome(read$frame, attr(given$found, "outcome"))
  call_on_data(.name, given, ...)
}

# None of these arguments takes a named vector, which would reach Python as a dict.
call_on_data <- function(.name, .given, ...) {
  bare <- function(value) {
    if (!is.list(value)) unname(value) else if (is.object(value)) value else lapply(unname(value), bare)
  }
  options <- lapply(.given[names(.given) != "weights"], bare)
  do.call(call_python, c(list(.name, weights = encode_weights(.given$weights), ...), options), quote = TRUE)
}

check_result <- function(found, data, design, weights) {
  if (!inherits(found, "adjplug_result")) abort("`found` must be a result of ldp(), audit() or fas().")
  searched <- as.list(found[["design"]])
  if (!is.null(design) && !identical(unlist(searched[SURVEY_OPTIONS]), unlist(lapply(design, as_text)))) {
    abort("This survey design is not the one that was searched. Pass it to ldp(), audit() or fas() first.")
  }
  # The first stored format does not say whether the rows were counts.
  if (is.null(found$weighting) && is.null(weights) && found$rows_used > nrow(data)) {
    abort(
      "This saved result counted more people than the data has rows. Pass the counts as `weights`, ",
      "or `weights = rep(1, nrow(data))` if each row is one person."
    )
  }
}

checked_frame <- function(data) {
  if (!is.data.frame(data)) abort("The data must be a data frame, not a ", class(data)[[1]], ". Use as.data.frame().")
  data
}

encode_weights <- function(weights) {
  if (is.numeric(weights)) encoded(numbers(as_plain(weights))) else unname(weights)
}
