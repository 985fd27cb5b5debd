library(testthat)
library(adjplug)

test_check("adjplug")
