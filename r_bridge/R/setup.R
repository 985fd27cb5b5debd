# The package holds adjplug's Python code, so the two always match, and only that code's dependencies come from PyPI.
# In a clone, inst/python holds links, which R follows when it builds or installs the package.

python <- new.env()
own_environment <- "r-adjplug"

.onLoad <- function(libname, pkgname) {
  prefer_own_environment()
  if (has_python_code()) {
    needs <- python_needs()
    version <- if (!reticulate::py_available()) needs$version # that of a running Python cannot change
    reticulate::py_require(needs$packages, python_version = version)
  }
}

python_folder <- function() system.file("python", package = "adjplug")

# A clone on a system without symbolic links has none.
has_python_code <- function() dir.exists(file.path(python_folder(), "adjplug"))

# adjplug.toml is pyproject.toml, under a name that no tool takes for a second project.
python_needs <- function() {
  project <- paste(readLines(file.path(python_folder(), "adjplug.toml")), collapse = "\n")
  strings <- function(pattern) {
    entry <- regmatches(project, regexpr(pattern, project, perl = TRUE))
    gsub('"', "", regmatches(entry, gregexpr('"[^"]*"', entry))[[1]])
  }
  list(packages = strings("(?s)\ndependencies = .*?\n]"), version = strings("\nrequires-python = .*"))
}

bridge <- function() {
  if (is.null(python$bridge)) python$bridge <- tryCatch(import_bridge(), error = explain_setup)
  python$bridge
}

import_bridge <- function() {
  if (!has_python_code()) {
    return(reticulate::import("adjplug.r.bridge"))
  }
  reticulate::import_from_path("adjplug.r.bridge", python_folder())
}

explain_setup <- function(error) {
  abort(
    "Python could not load adjplug. If you chose a Python, as with RETICULATE_PYTHON, install adjplug in it or let ",
    "reticulate choose: Sys.setenv(RETICULATE_PYTHON = \"managed\") in a new R session. See ?install_adjplug.\n",
    "reticulate said: ", conditionMessage(error),
    class = "adjplug_setup_error"
  )
}

prefer_own_environment <- function() {
  if (!reticulate::py_available() && reticulate::virtualenv_exists(own_environment)) {
    reticulate::use_virtualenv(own_environment, required = FALSE)
  }
}

#' Python for adjplug
#'
#' Usually there is nothing to set up. This package holds adjplug's Python code, and declares what that needs with
#' [reticulate::py_require()], so the first call downloads Python and those packages and later calls reuse them. If you
#' keep your own Python, install adjplug there, and name it with `RETICULATE_PYTHON` or [reticulate::use_python()].
#'
#' `install_adjplug()` is for a fixed environment, as on a machine that will be offline. It finds Python 3.11 to 3.13,
#' or installs it, and makes the virtual environment `r-adjplug`, which R then uses by itself.
#'
#' @param source Where adjplug is: the folder of a clone, a wheel, or a git address that starts with `git+`.
#' @return `install_adjplug()` returns the path of the environment's Python, invisibly. `adjplug_available()` starts
#'   Python, and says whether it can run adjplug.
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

#' @rdname install_adjplug
#' @export
adjplug_available <- function() !inherits(try(bridge(), silent = TRUE), "try-error")
