# `make tools` installs into .tools/ what lint, test-tools, test-site and test-drupal need.
export PATH := $(CURDIR)/.tools/conda/bin:$(CURDIR)/.tools/npm/node_modules/.bin:$(PATH)

TAGS := tools,site,engine,drupal,crash,bench
FUZZTIME ?= 1m

.PHONY: build demo test test-race test-tools test-site test-engine test-drupal test-crash bench fuzz lint docs tools dist

build:
	go build -o bin/ralph ./cmd/ralph

demo: build
	bin/ralph demo

# The tests write and sync many small files, which costs less in memory. A container's /dev/shm is too small, or runs no program.
in-memory = $(if $(TMPDIR),,$(shell findmnt -bno AVAIL,OPTIONS /dev/shm 2>/dev/null | awk '$$1 > 3e9 && !/noexec/ { print "TMPDIR=/dev/shm"; exit }'))

# Vetting is left to lint. Most tests wait for processes, so each core takes two.
test:
	$(in-memory) go test -vet=off -parallel $$((2 * $$(getconf _NPROCESSORS_ONLN))) ./...

# Only code that starts a goroutine can race. The loop starts none, so a story of each flow is enough to try how it uses those that do.
concurrent = $(sort $(dir $(shell grep -rlE '^\s*go [a-z]|\.(Go|AfterFunc)\b' --include '*.go' --exclude '*_test.go' --exclude-dir testkit ./internal)))
each-flow = TestAStoryGoesFromItsClaimToItsPullRequest|TestATaskInWordsIsDraftedOnceAndNeedsNoRemote|TestARevisionAnswersEachPieceOfFeedbackOnce
# GORACE spares each test binary a second's wait at its end.
race = $(in-memory) GORACE=atexit_sleep_ms=0 go test -race -vet=off

test-race:
	$(race) $(concurrent)
	$(race) -run '^($(each-flow))$$' ./internal/loop

test-tools:
	go test -tags tools -count 1 -run '^TestTools' $(call tagged,tools)

test-site:
	go test -tags site -count 1 -run '^TestSite' $(call tagged,site)

test-engine:
	go test -tags engine -count 1 -timeout 60m -run '^TestEngine' $(call tagged,engine)

# With -v, a test that is skipped for want of an engine says so.
test-drupal:
	$(if $(RALPH_TEST_DRUPAL),,$(error set RALPH_TEST_DRUPAL to a Drupal code base; CONTRIBUTING.md says how to make one))
	go test -tags drupal -count 1 -timeout 90m -v -run '^TestDrupal' $(call tagged,drupal)

test-crash:
	go test -tags crash -count 1 -timeout 120m ./...

# `make bench ONLY='host|files'` runs some groups of rows.
bench:
	go test -tags bench -timeout 60m -run '^$$' -bench 'Targets/($(ONLY))' -benchtime 1x ./internal/testkit/bench

# The go command fuzzes one target at a time.
fuzz:
	@git grep -o '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | sed 's/:func / /' | while read -r file target; do \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) "./$$(dirname "$$file")" || exit 1; \
	done

# Each checkout has its own cache of findings, since they name its files, whose nolint comments must still be there to read.
lint:
	go mod tidy -diff
	go vet -tags $(TAGS) ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" golangci-lint run ./...
	ci/vet golangci-lint

docs:
	go test ./internal/cli -run '^TestTheSettingsPageIsCurrent$$' -update

tools:
	.ci/tools

dist:
	.ci/dist

# The packages that have tests under a build tag. Linking the others would only take time.
tagged = $(sort $(dir $(shell grep -rlE '^//go:build .*\b$(1)\b' --include '*_test.go' ./cmd ./internal ./prompts)))
