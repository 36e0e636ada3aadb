# Checks the entries in a pull request. With pull_request_target, GitHub runs this file as it stands on the branch that
# they would join, so a fork's edits to it have no effect. A fork's files are only read, and no entry's code is run.
name: Leaderboard

on:
  pull_request_target:
    paths: ["leaderboard/entries/**", "leaderboard/verdicts/**"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      # Maintainers work on branches of this repository, and may change the suite together with its entries.
      FROM_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ env.FROM_FORK == 'true' && env.BASE || github.event.pull_request.head.sha }}
          path: trusted
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: proposed
          fetch-depth: 0
          allow-unsafe-pr-checkout: true  # these files are data, and the job has no secrets
          persist-credentials: false
      - name: A fork that sends an entry changes nothing else
        run: |
          if [ "$FROM_FORK" = true ]; then
            git -C proposed diff --exit-code --stat --no-renames "$BASE...HEAD" -- . ':!leaderboard/entries'
          fi
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Install
        run: pip install ./trusted
      - name: Check the entries
        run: tipbench leaderboard check proposed/leaderboard/entries
