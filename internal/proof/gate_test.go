package proof

import (
	"slices"
	"testing"

	"ralph/internal/config"
)

func TestTheGatesScriptsAreFoundAsAShellWouldFindThem(t *testing.T) {
	t.Parallel()
	for gate, want := range map[string][]string{
		`CI=1 ./bin/check --all | tee log`:                 {"bin/check"},
		`sh "my scripts/check.sh" && echo 'a; b/c' # ./d`:  {"my scripts/check.sh"},
		`cd api && ./gradlew check; make`:                  {"api/gradlew", "api/{Makefile,GNUmakefile}"},
		`(cd web && bin/a) && bin/b`:                       {"web/bin/a", "bin/b"},
		`ddev exec "cd web && DB=x ../vendor/bin/phpunit"`: {"vendor/bin/phpunit"},
		`ddev php tools/check.php`:                         {"tools/check.php"},
		`bash -ec 'if bin/a; then env A=1 bin/b; fi'`:      {"bin/a", "bin/b"},
		`go test $(bin/packages)`:                          {"bin/packages"},
		`/usr/bin/true; python -m pytest; echo "open`:      nil,
	} {
		p := Prover{Settings: config.Proofs{Gate: []string{gate}}}
		if got := p.gateScripts(false); !slices.Equal(got, want) {
			t.Errorf("%s starts %q, want %q", gate, got, want)
		}
	}
	p := Prover{Settings: config.Proofs{Gate: []string{"cd frontend && npm test"}}}
	for manifest, want := range map[string]bool{"frontend/package.json": true, "front/package.json": false, "frontend/composer.json": false} {
		if p.runsScriptsOf(manifest) != want {
			t.Errorf("the scripts of %s: want %v", manifest, want)
		}
	}
}
