name: fs-automl
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - .  # the package, with the dependencies in pyproject.toml
