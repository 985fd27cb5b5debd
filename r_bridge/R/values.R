# Values to and from Python, in a form that reticulate and rpy2 both carry unharmed. Left to itself, reticulate
# turns a missing logical into FALSE, drops names, and garbles text columns when pyarrow is installed.
# adjplug/r/values.py is the other half.

encode <- function(value, what) {
  if (is.null(value)) {
    return(NULL)
  }
  if (inherits(value, "adjplug_encoded")) {
    return(unclass(value))
  }
  if (is.function(value)) {
    return(function(...) do.call(value, lapply(list(...), function(names) as.character(unlist(names)))))
  }
  if (inherits(value, "adjplug_object")) {
    stored <- attr(value, "python") # text; the first release stored a pickle
    return(if (is.raw(stored)) list(tag = "object", bytes = stored) else list(tag = "stored", text = stored))
  }
  if (inherits(value, "adjplug_survival")) {
    return(list(tag = "survival", options = encode(Filter(Negate(is.null), unclass(value)), what)))
  }
  if (is.data.frame(value)) {
    columns <- lapply(unname(as.list(value)), encode_column)
    return(list(tag = "frame", names = as.list(as_text(names(value))), columns = columns))
  }
  if (!is.list(value)) {
    if (!is.atomic(value)) abort("`", what, "` must be a vector, not a ", class(value)[[1]], ".")
    if (anyNA(value)) abort("`", what, "` must not hold missing values.")
    if (is.factor(value) || is.character(value)) value <- stats::setNames(as_text(value), names(value))
    if (is.null(names(value)) && length(value) == 1) return(as.vector(value))
  }
  values <- lapply(unname(as.list(value)), encode, what)
  if (is.null(names(value))) values else unclass(named(as.list(as_text(names(value))), values, what))
}

# A dict, from keys and values that are encoded already.
named <- function(keys, values, what) {
  if (anyDuplicated(keys)) abort("`", what, "` repeats the label ", toString(keys[duplicated(keys)][[1]]), ".")
  if (anyNA(keys)) abort("`", what, "` has a missing label.")
  encoded(list(tag = "named", names = keys, values = values))
}

encoded <- function(value) structure(value, class = "adjplug_encoded")

# Classes whose stored numbers are not their values. This needs neither bit64 nor haven, which readRDS() does not load.
as_plain <- function(column) {
  if (inherits(column, "integer64")) {
    return(from_integer64(column))
  }
  if (!inherits(column, c("haven_labelled", "haven_labelled_spss"))) {
    return(column)
  }
  values <- as.vector(unclass(column))
  range <- attr(column, "na_range")
  if (!is.null(range)) values[which(values >= range[[1]] & values <= range[[2]])] <- NA
  replace(values, values %in% attr(column, "na_values"), NA)
}

from_integer64 <- function(column) {
  bytes <- writeBin(as.vector(unclass(column)), raw(), endian = "little")
  words <- matrix(readBin(bytes, "integer", length(bytes) / 2, size = 2, signed = FALSE, endian = "little"), 4)
  low <- words[1, ] + 2^16 * words[2, ]
  high <- words[3, ] + 2^16 * (words[4, ] - 2^16 * (words[4, ] >= 2^15))
  values <- 2^32 * high + low
  # Numbers of 16 digits or more are identifiers, which a double or factor() would merge.
  if (any(abs(values) >= 1e15 & values != -2^63)) values <- sprintf("id %.0f %.0f", high, low)
  replace(values, high == -2^31 & low == 0, NA)
}

encode_column <- function(column) {
  column <- as_plain(column)
  if (inherits(column, c("Date", "POSIXt"))) {
    seconds <- if (inherits(column, "Date")) 86400 * as.double(column) else as.double(column)
    return(list(tag = "time", seconds = numbers(seconds)))
  }
  if (is.list(column) || NCOL(column) > 1) {
    return(rep(list(list()), NROW(column))) # Python sets such a column aside, and says why
  }
  if (is.factor(column)) {
    if (anyNA(levels(column))) column <- factor(column)
    return(coded("factor", as.integer(column), as_text(levels(column)), is.ordered(column)))
  }
  if (is.logical(column)) {
    return(coded("factor", as.integer(column) + 1L, c(FALSE, TRUE)))
  }
  if (is.character(column) || is.complex(column)) {
    levels <- unique(as.vector(column))
    levels <- levels[!is.na(levels)]
    return(coded("text", match(column, levels), as_text(levels)))
  }
  if (is.integer(column) && !anyNA(column)) as.array(as.integer(column)) else numbers(column)
}

numbers <- function(column) {
  column <- as.double(column)
  if (anyNA(column)) column[is.na(column)] <- NaN # R's NA is a signalling NaN, which makes numpy warn
  as.array(column)
}

coded <- function(tag, codes, levels, ordered = FALSE) {
  codes[is.na(codes)] <- 0L
  list(tag = tag, codes = as.array(codes - 1L), levels = as.list(levels), ordered = ordered)
}

# Valid UTF-8, whatever the locale: bytes that are not text are spelt out as <e9>.
as_text <- function(text) {
  text <- as.character(text)
  unmarked <- Encoding(text) == "unknown" & validUTF8(text)
  Encoding(text[unmarked]) <- "UTF-8"
  iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte")
}

decode <- function(value) {
  if (!is.list(value)) {
    return(value)
  }
  if (value$tag == "frame") {
    frame <- list2DF(decode(value$columns))
    if (!is.null(value$rows)) row.names(frame) <- make.unique(decode(value$rows))
    return(frame)
  }
  if (value$tag == "numbers") {
    return(as.vector(replace(value$values, is.nan(value$values), NA), value$mode))
  }
  items <- lapply(as.list(value$values), decode)
  if (value$tag != "list") {
    items[lengths(items) == 0] <- NA
    items <- as.vector(unlist(items), value$tag)
  }
  stats::setNames(items, unlist(value$names))
}
