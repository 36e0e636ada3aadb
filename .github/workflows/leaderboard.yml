# Checks the entries in a pull request. No entry's code is run. A fork's files are only read, by the tipbench of the
# branch that they would join.
name: Leaderboard

on:
  pull_request:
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
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ env.FROM_FORK == 'true' && github.event.pull_request.base.sha || github.sha }}
          path: trusted
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          path: proposed
          fetch-depth: 2
          persist-credentials: false
      - name: Only maintainers record verdicts
        if: env.FROM_FORK == 'true'
        run: git -C proposed diff --exit-code --stat HEAD^1 HEAD -- leaderboard/verdicts
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install ./trusted
      - run: tipbench leaderboard check proposed/leaderboard/entries
