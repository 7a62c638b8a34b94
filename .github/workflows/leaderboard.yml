name: Leaderboard

on:
  push:
    branches: [main]
    paths: ["submissions/**", "ddicoco_bench/**"]
  workflow_dispatch:

permissions: {}

# One rebuild at a time, each from the newest main, so that entries merged together all appear.
concurrency:
  group: leaderboard

jobs:
  rebuild:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # To commit the rebuilt board.
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          ref: main
          persist-credentials: false
      - uses: actions/setup-python@e797f83bcb11b83ae66e0230d6156d7c80228e7c # v6.0.0
        with:
          python-version-file: .python-version
      - run: pip install .
      - name: Rebuild and commit the board
        run: |
          ddicoco-bench leaderboard
          git add leaderboard.md docs
          git diff --cached --quiet || git -c user.name="github-actions[bot]" \
            -c user.email="41898282+github-actions[bot]@users.noreply.github.com" commit -m "Rebuild the leaderboard"
      - name: Push
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git push origin HEAD:main
