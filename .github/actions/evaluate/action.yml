name: rocsumm evaluate
description: Score summaries on ROCSumm or CNN/DailyMail, and fail under a threshold.

inputs:
  predictions:
    description: The predictions file.
    required: true
  task:
    description: rocsumm, cnndm or sample.
    default: rocsumm
  split:
    description: The split to score. Guard against regressions on valid, and keep test for the end.
    default: valid
  fail-under:
    description: Thresholds with spaces between them, such as "30" or "rouge1.recall=30 rouge1.f1=28".
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        update-environment: false
    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/rocsumm-cache
        key: rocsumm-${{ inputs.task }}-${{ inputs.split }}
    - name: Install the scorer, apart from the caller's packages
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        source="$GITHUB_ACTION_PATH/../../.."
        "$PYTHON" -m venv "$RUNNER_TEMP/rocsumm"
        bin="$RUNNER_TEMP/rocsumm/bin"
        [ -d "$bin" ] || bin="$RUNNER_TEMP/rocsumm/Scripts" # on Windows
        "$bin/pip" install --quiet --constraint "$source/constraints.txt" "$source"
    - name: Score
      shell: bash
      env:
        PREDICTIONS: ${{ inputs.predictions }}
        TASK: ${{ inputs.task }}
        SPLIT: ${{ inputs.split }}
        FAIL_UNDER: ${{ inputs.fail-under }}
      run: |
        export ROCSUMM_CACHE="$RUNNER_TEMP/rocsumm-cache"
        options=(--task "$TASK" --split "$SPLIT" --format markdown)
        set -f
        for threshold in $FAIL_UNDER; do options+=(--fail-under "$threshold"); done
        bin="$RUNNER_TEMP/rocsumm/bin"
        [ -d "$bin" ] || bin="$RUNNER_TEMP/rocsumm/Scripts" # on Windows
        "$bin/rocsumm" evaluate "${options[@]}" -- "$PREDICTIONS" |
          tee -a "$GITHUB_STEP_SUMMARY"
