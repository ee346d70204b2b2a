# R, and a Python that can embed it, for a machine without a suitable R. `make` adds the Python packages with pip.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - r-base>=4.3  # it brings the C compiler that src/ needs
  - r-reticulate>=1.41
  - r-testthat>=3.2
  - r-knitr
  - r-rmarkdown
  - r-lintr
  - r-r6
  - r-yaml
  - pandoc
  - rpy2
