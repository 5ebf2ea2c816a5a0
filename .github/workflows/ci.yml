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
      # The runner's own PHPUnit is too old to give each test's result, and would keep the system's from being installed.
      - run: sudo rm -f "$(command -v phpunit)"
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

  # This job has not run yet. Its tests have, behind the stand-in for ddev: see docs/testing.md.
  drupal:
    runs-on: ubuntu-latest
    timeout-minutes: 100
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: dagger/dagger-for-github@v8.4.1
        with:
          version: "0.21.8"
      - uses: ddev/github-action-setup-ddev@v1
        with:
          autostart: false
      - run: make tools
      - name: Make a Drupal 10 code base
        run: |
          composer create-project --no-interaction 'drupal/recommended-project:^10' "$RUNNER_TEMP/drupal"
          cd "$RUNNER_TEMP/drupal"
          composer require --no-interaction drush/drush
          composer require --no-interaction --dev --with-all-dependencies 'drupal/core-dev:^10'
      - run: make test-drupal
        env:
          RALPH_TEST_DRUPAL: ${{ runner.temp }}/drupal
          RALPH_TEST_DDEV: real
          # With no RALPH_TEST_IMAGE_FULL, the jobs run in the real tool image.
          RALPH_TEST_IMAGE: buildpack-deps:bookworm-scm
