#' Working with a result
#'
#' `print()` gives the answer in plain words, and `summary()` adds the table behind it. `tidy()` is that table:
#' a row per column for [ldp()], per hypothesis for [fas()], and per judge for [validate()]. `formula()` hands the
#' set to a model, and is an error of class `adjplug_not_identified` when there is no set.
#'
#' @param x,object A result.
#' @param response `"outcome"` gives the outcome on the exposure and the set, for [lm()], [glm()] and `coxph()`.
#'   `"exposure"` gives the exposure on the set, for MatchIt or a propensity model.
#' @param rows The most rows of the table to print.
#' @param file A file to save the figure in, such as `"roles.pdf"`, instead of drawing it.
#' @param ... For `plot()`, options of Python's `adjplug.plots.plot`. Otherwise unused.
#' @return `tidy()` returns a data frame and `formula()` a formula.
#' @examplesIf adjplug_available()
#' found <- ldp(ToothGrowth, "supp", "len", pretreatment = "dose", assume_no_hidden_confounders = TRUE)
#' tidy(found)
#' lm(formula(found), ToothGrowth)
#' plot(found)
#' @name results
NULL

#' @importFrom generics tidy
#' @export
generics::tidy

new_object <- function(reply, class) {
  structure(reply$fields, python = reply$stored, text = in_r_terms(reply$text), class = c(class, "adjplug_object"))
}

new_result <- function(search, class) {
  reply <- search$reply
  data <- search$frame
  outcome <- search$arguments$outcome
  # Names come back as UTF-8, which in another locale need not equal the data's own.
  for (field in c("exposure", "outcome", "adjustment_set", "best_set", "declared", "categorical", "curved")) {
    if (is.character(reply$fields[[field]])) {
      reply$fields[[field]] <- names(data)[match(reply$fields[[field]], as_text(names(data)))]
    }
  }
  found <- new_object(reply, c(class, "adjplug_result"))
  attr(found, "model_terms") <- model_terms(found, data, reply$knots, reply$products)
  attr(found, "pair_terms") <- pair_terms(found, data, outcome)
  if (inherits(outcome, "adjplug_survival")) attr(found, "outcome") <- outcome
  found
}

#' @rdname results
#' @export
print.adjplug_object <- function(x, ...) {
  writeLines(attr(x, "text"))
  invisible(x)
}

#' @rdname results
#' @export
summary.adjplug_result <- function(object, rows = 20, ...) {
  table <- tidy.adjplug_result(object)
  structure(list(text = attr(object, "text"), table = table, rows = rows), class = "adjplug_summary")
}

#' @export
print.adjplug_summary <- function(x, ...) {
  writeLines(c(x$text, ""))
  shown <- x$table[seq_len(min(nrow(x$table), x$rows)), !vapply(x$table, is.list, logical(1))]
  print(shown, right = FALSE, row.names = FALSE, digits = 3, width = 10000) # a row stays on one line
  if (nrow(x$table) > x$rows) cat("... and", nrow(x$table) - x$rows, "more rows in tidy()\n")
  invisible(x)
}

#' @rdname results
#' @export
tidy.adjplug_result <- function(x, ...) call_python("tidy", x = x)

#' @rdname results
#' @export
tidy.adjplug_report <- tidy.adjplug_result

#' @rdname results
#' @export
plot.adjplug_result <- function(x, file = NULL, ...) {
  draw("plot", file, x = x, ...)
  invisible(x)
}

draw <- function(.name, .file, ...) {
  if (!is.null(.file)) {
    return(call_python(.name, file = path.expand(.file), ...))
  }
  image <- call_python(.name, pixels = pmax(grDevices::dev.size("px"), 200 * grDevices::dev.size("in")), ...)
  pixels <- readBin(image$bytes, "integer", length(image$bytes) / 4)
  height <- length(pixels) / image$width
  kept <- graphics::par(mar = rep(0, 4))
  on.exit(graphics::par(kept))
  graphics::plot.new()
  graphics::plot.window(c(0, image$width), c(0, height), xaxs = "i", yaxs = "i", asp = 1)
  raster <- structure(pixels, dim = c(height, image$width), class = "nativeRaster", channels = 4L)
  graphics::rasterImage(raster, 0, 0, image$width, height)
}
