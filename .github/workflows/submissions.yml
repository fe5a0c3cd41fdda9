name: Submissions

# No `paths:` filter: a required check that is skipped would block every other pull request.
on:
  pull_request:

permissions:
  contents: read

jobs:
  score:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      ROCSUMM_CACHE: ${{ github.workspace }}/cache
    steps:
      - name: Check out the pull request, as data
        uses: actions/checkout@v5
        with:
          path: proposed
          sparse-checkout: submissions
          fetch-depth: 2
          persist-credentials: false
      # The event's base.sha can lag behind, and other people's entries would show as changed.
      - name: Find the commit that it was merged into
        id: base
        run: echo "sha=$(git -C proposed rev-parse HEAD^1)" >>"$GITHUB_OUTPUT"
      - name: Check out the scorer, from that commit
        uses: actions/checkout@v5
        with:
          ref: ${{ steps.base.outputs.sha }}
          path: base
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: base/constraints.txt
      - uses: actions/cache@v5
        with:
          path: cache
          key: rocsumm-data-${{ hashFiles('base/data_splits/*/manifest.toml') }}
      - name: Install the scorer
        run: python -m pip install --constraint base/constraints.txt ./base
      - name: Check and score
        run: >-
          rocsumm submissions check proposed/submissions
          --base base/submissions --summary "$GITHUB_STEP_SUMMARY"
