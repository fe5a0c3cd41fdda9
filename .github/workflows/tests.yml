name: Tests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    env:
      ROCSUMM_DATA: ${{ github.workspace }}/data
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/cache@v5
        with:
          path: data
          key: rocsumm-references-${{ hashFiles('data_splits/rocsumm/manifest.toml') }}
      - run: make lint
      - name: Fetch the ROCSumm references
        run: ROCSUMM_CACHE=data .venv/bin/rocsumm data fetch --task rocsumm
      - run: make harness hub-models test
      - run: .ci/installed wheel
      - run: .ci/core lowest
        if: matrix.python == '3.11'
