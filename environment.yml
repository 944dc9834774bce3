# The versions are in constraints.txt. Create this environment from the project's root.
name: temporal-vendi
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[pipeline]
