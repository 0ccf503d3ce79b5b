name: tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
        python: ["3.11", "3.x"]
    runs-on: ${{ matrix.os }}
    env:
      FLIPFAST_BUILD: native
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: pip install -e ".[test]"
      - run: pytest -m "not spark"

  sanitizers:
    runs-on: ubuntu-latest
    env:
      FLIPFAST_BUILD: pure # The script compiles its own copy.
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install -e ".[test,dev]"
      - run: .ci/sanitizers

  oldest:
    runs-on: ubuntu-latest
    env:
      FLIPFAST_BUILD: native
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install -e .
      - run: .ci/oldest

  lint:
    runs-on: ubuntu-latest
    env:
      FLIPFAST_BUILD: pure
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install -e ".[test,dev,docs]"
      - run: ruff check . && ruff format --check . && cython-lint src && mypy
      - run: sphinx-build -W -c docs . build/site
        env:
          FLIPFAST_BACKEND: python
