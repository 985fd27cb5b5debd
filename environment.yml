# Python and R together, for the whole test suite. adjplug and its other dependencies come from PyPI.
name: adjplug
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - uv
  - micromamba # reticulate starts a conda Python only if it finds a program of the conda family
  - openjdk=21 # for Spark
  - rpy2>=3.6
  - r-base=4.5
  - r-dagitty
  - r-generics
  - r-knitr
  - r-marginaleffects
  - r-markdown
  - r-matchit
  - r-reticulate
  - r-survey
  - r-survival
  - r-testthat
  - r-tibble
