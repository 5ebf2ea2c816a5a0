# Lets ralph work through this repository's backlog. Start it from the Actions tab,
# on the base branch, or call it from another workflow.
#
# Variables of the repository:
#   RALPH_RUNNER   the label of a self-hosted runner (default: ubuntu-latest)
#   RALPH_SOURCE   the git URL to build ralph from (default: the runner has ralph on its PATH)
#   RALPH_REF      the tag or branch to build (default: the default branch)
#   RALPH_RUNTIME  dagger or host (default: dagger)
name: ralph

on:
  workflow_dispatch:
    inputs: &inputs
      max:
        description: How many stories to take (default from ralph.toml)
        type: string
      story:
        description: Build only this story, such as SHOP-12 or an issue's number
        type: string
      budget:
        description: The most to spend, in USD (default from ralph.toml)
        type: string
      agent:
        description: The coding agent, which is claude, codex or opencode (default from ralph.toml)
        type: string
      model:
        description: That agent's model (default from ralph.toml)
        type: string
      budget-tokens:
        description: The most tokens to use on models with no price (default from ralph.toml)
        type: string
      follow-up:
        description: First work through ralph's open pull requests that need it (if not ticked, ralph.toml decides)
        type: boolean
        default: false
      dry-run:
        description: Only show the queue
        type: boolean
        default: false
  workflow_call:
    inputs: *inputs
    secrets:
      ANTHROPIC_API_KEY:
      CLAUDE_CODE_OAUTH_TOKEN:
      ANTHROPIC_AUTH_TOKEN:
      ANTHROPIC_CUSTOM_HEADERS:
      AWS_BEARER_TOKEN_BEDROCK:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_SESSION_TOKEN:
      ANTHROPIC_FOUNDRY_API_KEY:
      GOOGLE_CREDENTIALS_JSON:
      CODEX_API_KEY:
      OPENAI_API_KEY:
      OPENROUTER_API_KEY:
      GEMINI_API_KEY:
      OPENCODE_API_KEY:
      JIRA_EMAIL:
      JIRA_API_TOKEN:
      GH_TOKEN:
      MITTWALD_API_TOKEN:
      MITTWALD_SSH_KEY:
      RALPH_WEBHOOK:

permissions: {}

jobs:
  ralph:
    runs-on: ${{ vars.RALPH_RUNNER || 'ubuntu-latest' }}
    concurrency:
      group: ralph
      cancel-in-progress: false
    permissions:
      contents: write
      pull-requests: write
      # Where the backlog is this repository's issues, the token needs this too:
      # issues: write
      # In a private repository it needs these to see the failed checks of ralph's pull requests:
      # actions: read
      # checks: read
      # statuses: read
    defaults:
      run:
        shell: bash
    env:
      # git gets the token from the environment of the steps that need it. In .git/ the site could read it.
      GIT_CONFIG_COUNT: "2"
      GIT_CONFIG_KEY_0: credential.${{ github.server_url }}.helper
      GIT_CONFIG_VALUE_0: ""
      GIT_CONFIG_KEY_1: credential.${{ github.server_url }}.helper
      GIT_CONFIG_VALUE_1: '!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f'
    steps:
      # A self-hosted runner's workspace is shared with the repository's other workflows, whose checkout would
      # wipe an interrupted attempt and the database's snapshots. So ralph keeps a checkout of its own there.
      - name: Check out
        id: checkout
        env:
          GH_TOKEN: ${{ secrets.GH_TOKEN || github.token }}
        run: |
          dir=$HOME/ralph-checkouts/$GITHUB_REPOSITORY-ralph
          if [ "$RUNNER_ENVIRONMENT" = github-hosted ]; then
            dir=$GITHUB_WORKSPACE
          elif [ ! -e "$dir" ] && [ -e "$GITHUB_WORKSPACE/.git/ralph-checkout" ]; then
            echo "::warning::ralph goes on in $GITHUB_WORKSPACE, which other workflows share. Once no story is unfinished, run 'ddev stop --unlist' there and empty that folder."
            dir=$GITHUB_WORKSPACE
          fi
          echo "dir=$dir" >>"$GITHUB_OUTPUT"
          if [ ! -e "$dir/.git" ]; then
            git clone --quiet --branch="$GITHUB_REF_NAME" -- "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$dir"
            if [ -e "$dir/.ddev/config.yaml" ]; then echo new-site=true >>"$GITHUB_OUTPUT"; fi
          fi

      - uses: actions/setup-go@v7
        if: vars.RALPH_SOURCE != ''
        with:
          go-version: stable
          cache: false

      - name: Build ralph
        if: vars.RALPH_SOURCE != ''
        env:
          SOURCE: ${{ vars.RALPH_SOURCE }}
          REF: ${{ vars.RALPH_REF }}
          GH_TOKEN: ${{ secrets.GH_TOKEN || github.token }}
        run: |
          git clone --quiet ${REF:+"--branch=$REF"} -- "$SOURCE" "$RUNNER_TEMP/ralph-source"
          GOBIN="$RUNNER_TEMP/bin" go install -C "$RUNNER_TEMP/ralph-source" ./cmd/ralph
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"

      - name: Install Dagger
        if: runner.environment == 'github-hosted'
        uses: dagger/dagger-for-github@v8.4.1
        with:
          version: "0.21.8"

      - name: Install DDEV
        if: runner.environment == 'github-hosted' && steps.checkout.outputs.new-site == 'true'
        uses: ddev/github-action-setup-ddev@v1
        with:
          autostart: false

      # Only in a new checkout: in a kept one, ralph must first see whether the agent has changed .ddev/.
      - name: Start DDEV
        if: steps.checkout.outputs.new-site == 'true'
        working-directory: ${{ steps.checkout.outputs.dir }}
        run: ddev start -y

      - name: Prepare
        id: prepare
        working-directory: ${{ steps.checkout.outputs.dir }}
        env:
          GH_TOKEN: ${{ secrets.GH_TOKEN || github.token }}
        run: |
          if ! command -v ralph >/dev/null; then
            echo "::error::The runner has no ralph. Install it there, or set the variable RALPH_SOURCE to its git URL."
            exit 1
          fi
          # This brings the newest ralph.toml. It is left out while ralph has yet to check .git/ for a job's changes.
          case $(ralph status --json) in
            *'"state": "killed"'* | *'"fault": "tampered"'*) ;;
            *) git fetch --quiet origin ;;
          esac
          git config user.name >/dev/null || git config user.name 'github-actions[bot]'
          git config user.email >/dev/null || git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          echo "last-run=$(ralph artifacts 2>/dev/null || true)" >>"$GITHUB_OUTPUT"

      - name: Run ralph
        working-directory: ${{ steps.checkout.outputs.dir }}
        env:
          MAX: ${{ inputs.max }}
          STORY: ${{ inputs.story }}
          BUDGET: ${{ inputs.budget }}
          AGENT: ${{ inputs.agent }}
          MODEL: ${{ inputs.model }}
          TOKENS: ${{ inputs.budget-tokens }}
          FOLLOW_UP: ${{ inputs.follow-up }}
          DRY_RUN: ${{ inputs.dry-run }}
          RALPH_RUNTIME: ${{ vars.RALPH_RUNTIME || 'dagger' }}
          # Nobody else works in this checkout.
          RALPH_WORKSPACE: checkout
          RALPH_WEBHOOK: ${{ secrets.RALPH_WEBHOOK }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          ANTHROPIC_AUTH_TOKEN: ${{ secrets.ANTHROPIC_AUTH_TOKEN }}
          ANTHROPIC_CUSTOM_HEADERS: ${{ secrets.ANTHROPIC_CUSTOM_HEADERS }}
          AWS_BEARER_TOKEN_BEDROCK: ${{ secrets.AWS_BEARER_TOKEN_BEDROCK }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_SESSION_TOKEN: ${{ secrets.AWS_SESSION_TOKEN }}
          ANTHROPIC_FOUNDRY_API_KEY: ${{ secrets.ANTHROPIC_FOUNDRY_API_KEY }}
          GOOGLE_CREDENTIALS_JSON: ${{ secrets.GOOGLE_CREDENTIALS_JSON }}
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENCODE_API_KEY: ${{ secrets.OPENCODE_API_KEY }}
          CODEX_GATEWAY_URL: ${{ vars.CODEX_GATEWAY_URL }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          ANTHROPIC_BASE_URL: ${{ vars.ANTHROPIC_BASE_URL }}
          CLAUDE_CODE_USE_BEDROCK: ${{ vars.CLAUDE_CODE_USE_BEDROCK }}
          AWS_REGION: ${{ vars.AWS_REGION }}
          CLAUDE_CODE_USE_VERTEX: ${{ vars.CLAUDE_CODE_USE_VERTEX }}
          CLOUD_ML_REGION: ${{ vars.CLOUD_ML_REGION }}
          ANTHROPIC_VERTEX_PROJECT_ID: ${{ vars.ANTHROPIC_VERTEX_PROJECT_ID }}
          CLAUDE_CODE_USE_FOUNDRY: ${{ vars.CLAUDE_CODE_USE_FOUNDRY }}
          ANTHROPIC_FOUNDRY_RESOURCE: ${{ vars.ANTHROPIC_FOUNDRY_RESOURCE }}
          JIRA_EMAIL: ${{ secrets.JIRA_EMAIL }}
          JIRA_API_TOKEN: ${{ secrets.JIRA_API_TOKEN }}
          GH_TOKEN: ${{ secrets.GH_TOKEN || github.token }}
          MITTWALD_API_TOKEN: ${{ secrets.MITTWALD_API_TOKEN }}
          MITTWALD_SSH_KEY: ${{ secrets.MITTWALD_SSH_KEY }}
        run: |
          if [ -n "$GOOGLE_CREDENTIALS_JSON" ]; then
            export GOOGLE_APPLICATION_CREDENTIALS=$RUNNER_TEMP/google.json
            (umask 077 && printf '%s' "$GOOGLE_CREDENTIALS_JSON" >"$GOOGLE_APPLICATION_CREDENTIALS")
          fi
          unset GOOGLE_CREDENTIALS_JSON
          flags=(--push-blocked ${MAX:+"--max=$MAX"} ${BUDGET:+"--budget-usd=$BUDGET"})
          flags+=(${AGENT:+"--agent=$AGENT"} ${MODEL:+"--model=$MODEL"} ${TOKENS:+"--budget-tokens=$TOKENS"})
          if [ "$FOLLOW_UP" = true ]; then flags+=(--follow-up); fi
          # With exec, cancelling the job reaches ralph itself, which then keeps the edits.
          if [ "$DRY_RUN" = true ]; then exec ralph run --dry-run "${flags[@]}"; fi
          if [ -n "$STORY" ]; then exec ralph story "${flags[@]}" -- "$STORY"; fi
          exec ralph run "${flags[@]}"

      - name: Collect the artifacts
        if: always() && steps.prepare.outcome == 'success'
        working-directory: ${{ steps.checkout.outputs.dir }}
        env:
          LAST_RUN: ${{ steps.prepare.outputs.last-run }}
        run: |
          if [ "$(ralph artifacts 2>/dev/null || true)" = "$LAST_RUN" ]; then
            echo "No run was started. The job's log has the queue or the error." >>"$GITHUB_STEP_SUMMARY"
            exit 0
          fi
          out=$(ralph artifacts --out "$RUNNER_TEMP/ralph-artifacts")
          cat "$out/summary.md" >>"$GITHUB_STEP_SUMMARY"
          # A hosted runner is gone after the job, and with it what a paused run has not pushed.
          unpushed=(--branches --glob=refs/ralph --not --remotes)
          if [ -n "$(git rev-list -1 "${unpushed[@]}")" ]; then git bundle create --quiet "$out/unpushed.bundle" "${unpushed[@]}"; fi

      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: ralph-${{ github.run_id }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/ralph-artifacts
          if-no-files-found: ignore
          retention-days: 30
