name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false, fetch-depth: 0} # apidiff needs the first release
      - uses: actions/setup-go@v6
        with: {go-version-file: go.mod}
      - uses: actions/setup-node@v5
        with: {node-version: 22}
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - uses: actions/cache@v4
        with:
          path: ~/.cache/remit-tools
          key: tools-${{ hashFiles('e2e/*.go', 'Makefile') }}
          restore-keys: tools-
      - name: Allow the user namespaces that the sandbox and the tests make
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  native:
    uses: ./.github/workflows/build.yml
