#' From an effect to a paper
#'
#' What a reviewer asks for, from the summaries that an effect keeps, so none of it needs the data again.
#'   * `balance()`: each baseline column's standardised difference between the arms, before and after weighting, be it
#'     in the set or not. For a dose the numbers are correlations. `plot()` draws its rows as a Love plot.
#'   * `sample_sizes()`: each arm's rows, and the effective number that the weights leave.
#'   * `sensitivity()`: how strong a hidden confounder would have to be to explain the effect away. `plot()` draws the
#'     contours.
#'   * `report()`: the whole analysis as one HTML page, with a methods paragraph. It loads nothing and holds no
#'     individual rows.
#'
#' @param effect What [effect()] or [carry_over()] returned.
#' @param levels `TRUE` for a row for each level of a category, with the arms' means.
#' @param times The benchmarks are for a confounder so many times as strong as each member of the set.
#' @param path A file to write the page to, in UTF-8.
#' @param title The page's title.
#' @param alternatives What [alternatives()] returned, or some of its rows, to compare other sets too.
#' @param x What `balance()` or `sensitivity()` returned.
#' @param ... For `plot()`, options of Python's plot, such as `most` and `labels`.
#' @inheritParams results
#' @return `balance()` and `sample_sizes()` return data frames. `sensitivity()` returns a list with `e_value`,
#'   `robustness_value`, the same for the interval, and `benchmarks`. `report()` returns the page as text, invisibly if
#'   it has a `path`. Printing that opens it in the viewer or a browser.
#' @examplesIf adjplug_available()
#' found <- ldp(ToothGrowth, "supp", "len", pretreatment = "dose", assume_no_hidden_confounders = TRUE)
#' growth <- effect(found, ToothGrowth, arm = "OJ")
#' balance(growth)
#' plot(sensitivity(growth))
#' report(growth, tempfile(fileext = ".html"))
#' @export
balance <- function(effect, levels = FALSE) {
  new_table(call_python("balance", effect = checked_effect(effect), levels = levels), "adjplug_balance")
}

#' @rdname balance
#' @export
sample_sizes <- function(effect) call_python("sample_sizes", effect = checked_effect(effect))

#' @rdname balance
#' @export
sensitivity <- function(effect, times = 1) {
  reply <- call_python("sensitivity", effect = checked_effect(effect), times = times)
  reply$stored <- attr(effect, "python") # plot() works it out again from the effect
  new_object(reply, "adjplug_sensitivity")
}

#' @rdname balance
#' @export
report <- function(effect, path = NULL, title = NULL, alternatives = NULL) {
  if (!is.null(path) && !(is_name(path) && dir.exists(dirname(path)) && !dir.exists(path))) {
    abort("`path` must name a file in a folder that exists.")
  }
  if (!is.null(alternatives) && !inherits(alternatives, "adjplug_alternatives")) {
    abort("`alternatives` must be what alternatives() returned.")
  }
  others <- if (!is.null(alternatives)) alternatives_parts(alternatives)
  page <- call_python("report", effect = checked_effect(effect), title = title, alternatives = others)
  page <- structure(page, class = "adjplug_page")
  if (is.null(path)) page else invisible(write_page(page, path))
}

write_page <- function(page, path) {
  writeBin(charToRaw(as_text(page)), path)
  page
}

#' @export
print.adjplug_page <- function(x, ...) {
  if (interactive()) {
    write_page(x, path <- tempfile(fileext = ".html"))
    getOption("viewer", utils::browseURL)(path)
  }
  writeLines("A report, as one HTML page. report(effect, \"report.html\") saves it.")
  invisible(x)
}

#' @rdname balance
#' @export
plot.adjplug_balance <- function(x, file = NULL, ...) {
  draw("plot_balance", file, table = x, about = attr(x, "about"), ...)
  invisible(x)
}

#' @rdname balance
#' @export
plot.adjplug_sensitivity <- function(x, file = NULL, ...) {
  draw("plot_sensitivity", file, effect = x, times = x$times, ...)
  invisible(x)
}

#' @rdname balance
#' @export
tidy.adjplug_sensitivity <- function(x, ...) x$table

checked_effect <- function(effect) {
  if (!inherits(effect, "adjplug_effect")) abort("This needs an effect. Call effect(found, data) first.")
  effect
}
