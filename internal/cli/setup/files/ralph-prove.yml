# Makes ralph's proofs on each pull request, and puts their table into the job's summary.
# It runs the pull request's code, so it gets no secret and can only read.
#
# Variables of the repository:
#   RALPH_SOURCE        the public git URL to build ralph from (default: the runner has ralph on its PATH)
#   RALPH_REF           the tag or branch to build (default: the default branch)
#   RALPH_PROVE_RUNNER  the label of another runner (default: ubuntu-latest)
name: ralph prove

on: pull_request

permissions: {}

jobs:
  prove:
    runs-on: ${{ vars.RALPH_PROVE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 90
    concurrency:
      group: ralph-prove-${{ github.ref }}
      cancel-in-progress: true
    permissions:
      contents: read
    defaults:
      run:
        shell: bash
    env:
      # A pull request from a fork gets no variables. To prove those too, write the values here.
      SOURCE: ${{ vars.RALPH_SOURCE }}
      REF: ${{ vars.RALPH_REF }}
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false

      - uses: actions/setup-go@v7
        if: env.SOURCE != ''
        with:
          go-version: stable
          cache: false

      - name: Build ralph
        if: env.SOURCE != ''
        run: |
          git clone --quiet ${REF:+"--branch=$REF"} -- "$SOURCE" "$RUNNER_TEMP/ralph-source"
          GOBIN="$RUNNER_TEMP/bin" go install -C "$RUNNER_TEMP/ralph-source" ./cmd/ralph
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"

      - name: Install DDEV
        if: runner.environment == 'github-hosted' && hashFiles('.ddev/config.yaml') != ''
        uses: ddev/github-action-setup-ddev@v1

      # Add steps here for the tools and services that your gate needs and the runner lacks.

      - name: Prove the branch
        run: |
          if ! command -v ralph >/dev/null; then
            echo "::error::The runner has no ralph. Install it there, or set the variable RALPH_SOURCE to its git URL."
            exit 1
          fi
          code=0
          ralph prove --base "origin/$GITHUB_BASE_REF" --runtime host --markdown >>"$GITHUB_STEP_SUMMARY" || code=$?
          if [ "$code" != 0 ] && [ "$code" != 3 ]; then
            echo "Nothing was proven. The job's log has the error." >>"$GITHUB_STEP_SUMMARY"
          fi
          exit "$code"
