name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: make test

  engine:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      # The CLI starts the official engine of its own version.
      - uses: dagger/dagger-for-github@v8.4.1
        with:
          version: "0.21.8"
      # One test serves a real PHP site from the runner.
      - run: make tools
      - run: make test-engine
        env:
          # Any image with git, bash and curl. With no RALPH_TEST_IMAGE_FULL, one test builds the real tool image.
          RALPH_TEST_IMAGE: buildpack-deps:bookworm-scm
          RALPH_TEST_IMAGE_STEPS: all
