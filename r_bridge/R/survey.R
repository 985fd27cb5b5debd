# The survey package's designs, as a data frame and the options that name its design columns.

SURVEY_OPTIONS <- c("survey_weights", "strata", "sampling_units")

read_data <- function(data) {
  if (!inherits(data, c("survey.design", "svyrep.design", "svyimputationList"))) {
    return(list(frame = checked_frame(data)))
  }
  check_survey(data)
  columns <- list(
    survey_weights = 1 / as.vector(data$prob),
    strata = if (isTRUE(data$has.strata)) data$strata[[1]],
    sampling_units = if (has_units(data)) data$cluster[[1]]
  )
  sources <- list(names(data$allprob), names(data$strata)[[1]], names(data$cluster)[[1]])
  frame <- as.data.frame(data$variables)
  design <- list()
  for (at in which(lengths(columns) > 0)) {
    option <- SURVEY_OPTIONS[[at]]
    name <- Find(function(name) is_design_column(frame[[name]], option, columns), sources[[at]])
    if (is.null(name)) frame[[name <- paste0("(", option, ")")]] <- columns[[option]]
    design[[option]] <- name
  }
  list(frame = with_absent_units(frame, design, data), design = design)
}

# With `ids = ~1` each row is its own unit. A subset may leave one row in each of larger units, which comes to the same.
has_units <- function(survey) anyDuplicated(survey$cluster[[1]]) > 0

check_survey <- function(survey) {
  kinds <- c(
    svyrep.design = "replicate weights", svyimputationList = "several imputations", twophase = "two phases",
    twophase2 = "two phases", multiphase = "several phases", multiframe = "several frames",
    pps = "sampling without replacement by size", DBIsvydesign = "its rows in a database"
  )
  kind <- kinds[intersect(class(survey), names(kinds))]
  if (!is.null(survey$pps) && !isFALSE(survey$pps)) kind <- kinds["pps"]
  if (length(kind) > 0 || !inherits(survey, "survey.design2")) {
    abort(
      "A survey design with ", c(kind, paste("the class", class(survey)[[1]]))[[1]], " is not supported. Pass ",
      "svydesign(ids = , strata = , weights = , data = ) on a data frame, with the survey's own units and strata."
    )
  }
  unused <- c("finite population correction", "calibration")[lengths(list(survey$fpc$popsize, survey$postStrata)) > 0]
  if (length(unused) > 0) {
    warn(
      "The design's weights are used, but intervals take no credit for its ", paste(unused, collapse = " or "),
      ", so they are usually wider than the survey package's."
    )
  }
}

# The user's own column serves where it says the same, so that it keeps its name and is no candidate for the set.
is_design_column <- function(own, option, columns) {
  if (is.null(own) || option == "survey_weights") {
    return(is.numeric(own) && isTRUE(all.equal(as.double(own), columns$survey_weights, tolerance = 1e-12)))
  }
  if (option == "sampling_units") own <- paste(as.integer(as.factor(columns$strata)), own)
  identical(match(own, own), match(columns[[option]], columns[[option]]))
}

# subset() drops rows, yet their units still count in the variance. Each comes back as a row of weight 0.
with_absent_units <- function(frame, design, survey) {
  stratum <- match(survey$strata[[1]], survey$strata[[1]])
  firsts <- unique(stratum)
  seen <- tabulate(stratum[!duplicated(survey$cluster[[1]])], nrow(frame))[firsts]
  absent <- rep(firsts, pmax(survey$fpc$sampsize[firsts, 1] - seen, 0))
  if (length(absent) == 0) {
    return(frame)
  }
  added <- nrow(frame) + seq_along(absent)
  frame <- frame[c(seq_len(nrow(frame)), absent), , drop = FALSE]
  frame[[design$survey_weights]][added] <- 0
  if (!is.null(design$sampling_units)) {
    units <- as.character(as_plain(frame[[design$sampling_units]]))
    frame[[design$sampling_units]] <- replace(units, added, paste("absent unit", seq_along(added)))
  }
  frame
}

# A column's name, as text or as in `~ id`.
design_name <- function(value, option) {
  if (inherits(value, "formula") && length(value) == 2 && is.name(value[[2]])) value <- as.character(value[[2]])
  if (!is.null(value) && !isFALSE(value) && !is_name(value)) abort("`", option, "` must be the name of one column.")
  value
}
