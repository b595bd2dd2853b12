name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/drypoint-ci
            ~/.cargo/registry
          key: ci-${{ hashFiles('**/Cargo.lock') }}
          restore-keys: ci-
      - run: rustup update stable
      - run: .ci/run
