# R, and a Python that can embed it, for a machine without a suitable R. `make` adds the Python packages with pip.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - r-base>=4.3
  - r-reticulate>=1.41
  - r-testthat>=3.2
  - r-knitr
  - r-rmarkdown
  - r-lintr
  - pandoc
  - rpy2
