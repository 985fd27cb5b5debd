# Runs one function of adjplug/r/bridge.py. Its warnings and errors come back as data, and are raised here.
call_python <- function(.name, ...) {
  arguments <- list(...)
  if (!all(nzchar(names(arguments)))) abort("Options must be named, as in `alpha = 0.01`.")
  arguments <- arguments[!vapply(arguments, is.null, logical(1))] # Python holds the defaults
  reply <- send_to_python(list(name = .name, arguments = Map(encode, arguments, names(arguments))))
  if (is.null(reply)) abort("Python stopped without an answer.", class = "adjplug_python_error") # Ctrl-C in rpy2
  for (warned in reply$warnings) warn(in_r_terms(warned))
  if (!is.null(reply$error)) abort(in_r_terms(reply$error$message), class = reply$error$class)
  decode(reply$value)
}

# Under rpy2, adjplug.r.expose() replaces this function.
send_to_python <- function(request) bridge()$answer(request)

abort <- function(..., class = "adjplug_data_error") {
  stop(errorCondition(paste0(...), class = c(class, "adjplug_error")))
}

warn <- function(...) warning(warningCondition(paste0(...), class = "adjplug_warning"))

# Python's messages name options as Python spells them.
in_r_terms <- function(text) {
  text <- gsub("assume_no_hidden_confounders=True", "assume_no_hidden_confounders = TRUE", text, fixed = TRUE)
  text <- gsub("(cluster|survey_weights)=False", "\\1 = FALSE", text)
  text <- gsub("censored=[]", "censored = list()", text, fixed = TRUE)
  text <- gsub("Survival(..., cause=)", "`cause`", text, fixed = TRUE)
  text <- gsub("result.effect(", "effect(", text, fixed = TRUE)
  text <- gsub("to_frame()", "tidy()", text, fixed = TRUE)
  text <- gsub("(effect|alternatives|carry_over)\\(data", "\\1(found, data", text)
  gsub("=[...]", " = c(...)", text, fixed = TRUE)
}
