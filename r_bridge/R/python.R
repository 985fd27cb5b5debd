python <- new.env()

# Runs one function of adjplug/r/bridge.py. Its warnings and errors come back as data, and are raised here.
call_python <- function(.name, ...) {
  arguments <- list(...)
  if (!all(nzchar(names(arguments)))) abort("Options must be named, as in `alpha = 0.01`.")
  arguments <- arguments[!vapply(arguments, is.null, logical(1))] # Python holds the defaults
  reply <- send_to_python(list(name = .name, arguments = Map(encode, arguments, names(arguments))))
  if (is.null(reply)) abort("Python stopped without an answer.", class = "adjplug_python_error") # Ctrl-C in rpy2
  for (warned in reply$warnings) {
    warning(warningCondition(in_r_terms(warned), class = "adjplug_warning"))
  }
  if (!is.null(reply$error)) abort(in_r_terms(reply$error$message), class = reply$error$class)
  decode(reply$value)
}

# Under rpy2, adjplug.r.expose() replaces this function.
send_to_python <- function(request) {
  if (is.null(python$bridge)) python$bridge <- import_bridge()
  python$bridge$answer(request)
}

import_bridge <- function() {
  tryCatch(reticulate::import("adjplug.r.bridge"), error = function(error) {
    abort(
      "The Python package adjplug could not be loaded. Run adjplug::install_adjplug(source) once and restart R, ",
      "or set RETICULATE_PYTHON to a Python that has it.\nreticulate said: ", conditionMessage(error),
      class = "adjplug_setup_error"
    )
  })
}

abort <- function(..., class = "adjplug_data_error") {
  stop(errorCondition(paste0(...), class = c(class, "adjplug_error")))
}

# Python's messages name options as Python spells them.
in_r_terms <- function(text) {
  text <- gsub("assume_no_hidden_confounders=True", "assume_no_hidden_confounders = TRUE", text, fixed = TRUE)
  text <- gsub("to_frame()", "tidy()", text, fixed = TRUE)
  text <- gsub("(effect|alternatives)\\(data", "\\1(found, data", text)
  gsub("=[...]", " = c(...)", text, fixed = TRUE)
}

own_environment <- "r-adjplug"

.onLoad <- function(libname, pkgname) prefer_own_environment()

prefer_own_environment <- function() {
  if (!reticulate::py_available() && reticulate::virtualenv_exists(own_environment)) {
    reticulate::use_virtualenv(own_environment, required = FALSE)
  }
}

#' Set up Python for adjplug
#'
#' Run this once, and again to update. It finds Python 3.11 to 3.13, or installs it, and puts the Python package
#' adjplug in the virtual environment `r-adjplug`, which R then uses by itself. If you keep your own Python, install
#' adjplug there instead, and name it with `RETICULATE_PYTHON` or [reticulate::use_python()].
#'
#' @param source Where adjplug is: the folder of a clone, a wheel, or a git address that starts with `git+`.
#' @return The path of the environment's Python, invisibly.
#' @examples
#' \dontrun{
#' install_adjplug("~/adjplug")
#' }
#' @export
install_adjplug <- function(source) {
  if (file.exists(file.path(source, "pyproject.toml")) || (endsWith(source, ".whl") && file.exists(source))) {
    source <- normalizePath(source)
  } else if (!startsWith(source, "git+")) {
    abort("`source` must be the folder that holds adjplug's pyproject.toml, a wheel, or a git+ address.")
  }
  if (reticulate::virtualenv_exists(own_environment)) {
    # pip would keep an older commit that has the same version number.
    reticulate::virtualenv_remove(own_environment, packages = "adjplug", confirm = FALSE)
  } else {
    starter <- reticulate::virtualenv_starter(">=3.11,<3.14")
    if (is.null(starter)) starter <- reticulate::install_python("3.12:latest")
    reticulate::virtualenv_create(own_environment, python = starter, packages = FALSE)
  }
  reticulate::virtualenv_install(own_environment, source)
  prefer_own_environment()
  if (reticulate::py_available()) message("Restart R to use the new environment.")
  invisible(reticulate::virtualenv_python(own_environment))
}
