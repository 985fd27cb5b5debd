#' @section Conditions:
#' Errors have the class `adjplug_error` and one of `adjplug_data_error` (the input cannot be used),
#' `adjplug_not_identified` (a set is needed and there is none), `adjplug_setup_error` (see [install_adjplug()])
#' and `adjplug_python_error`. Warnings have the class `adjplug_warning`.
#' @keywords internal
"_PACKAGE"
