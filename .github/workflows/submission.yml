name: Submission

on:
  pull_request:
    paths: ["submissions/**"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      # Only the base branch is checked out and run. The entry is read from git's objects, as data.
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with:
          python-version-file: .python-version
      - run: pip install .
      - name: Check and score the entry
        shell: bash
        env:
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          git fetch --no-tags origin "refs/pull/$NUMBER/head"
          ddicoco-bench check-submission --base HEAD --head FETCH_HEAD | tee -a "$GITHUB_STEP_SUMMARY"
