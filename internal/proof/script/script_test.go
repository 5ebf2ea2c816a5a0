package script

import (
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func project() Project {
	files := fstest.MapFS{"link.sh": {Data: []byte("ci/a.sh"), Mode: fs.ModeSymlink}, "linked": {Data: []byte("ci"), Mode: fs.ModeSymlink}}
	for name := range strings.FieldsSeq(`gate.sh inner.sh greet.sh server.js check.py check.js check.ts check.rb check.php check.pl check.awk setup.js php.ini
		bin/a bin/b web/bin/a ci/a.sh ci/b.sh tools/check.py tools/lint/main.go cmd/shop/main.go shop/__main__.py Rakefile
		src/app.sh src/app.py src/app.js src/app.php src/app.rb tests/lib.sh tests/cart.sh`) {
		files[name] = &fstest.MapFile{}
	}
	for name, text := range map[string]string{
		"my scripts/check.sh": "",
		"outer.sh":            "#!/usr/bin/env bash\r\nset -eu\r\nsh inner.sh\r\nsh outer.sh\r\n",
		"ci/here.sh":          `here="$(cd "$(dirname "${BASH_SOURCE[0]}")" >/dev/null && pwd)"; . "$here/a.sh"; cd "${0%/*}/.."; "${PY:-python3}" check.py`,
		"ci/top.sh":           "cd web\nrun() { echo \"$1\"; shift; \"$@\"; }\nunused() { bin/a; }\nrun one sh \"$(git rev-parse --show-toplevel)/inner.sh\"",
		"with-env":            `export A=1; exec "$@"`,
		"smoke.sh":            `. src/app.sh; [ "$(sh greet.sh)" = hi ]; sh greet.sh | grep hi; sh greet.sh >out; bin/a & node server.js`,
		"tests/run.sh":        `. tests/lib.sh; for t in tests/*.sh; do sh $t; done; sh tests/a_test.sh; sh greet.sh; sh ci/a.sh`,
		"tests/a_test.sh":     "sh inner.sh",
		"Makefile":            "\ufeffPY ?= python3\ninclude mk/*.mk\n.PHONY: all\nall: lint\n\t@sh \\\n\t  inner.sh\nrun:\n\tbin/a\nsub: ; $(MAKE) -C web\n",
		"mk/lint.mk":          ".DEFAULT_GOAL := all\nlint: check.py\n\t-$(PY) $<\n\tfor f in ci/b*; do sh $$f; done\n",
		"web/GNUmakefile":     "test:\n\tbin/a\n",
		"justfile":            "dir := \"ci\"\nimport 'more.just'\ntest arg='x': lint\n  @sh {{dir}}/a.sh\nrun:\n  bin/a\n",
		"more.just":           "lint:\n  sh inner.sh\n",
		"Taskfile.yml":        "includes: {w: ./web}\ntasks:\n  default:\n    deps: [lint]\n    cmds: [{task: 'w:test'}, sh inner.sh]\n  lint: sh ci/a.sh\n  run: [bin/b]\n",
		"web/Taskfile.yml":    "tasks:\n  test: {dir: web, cmds: [{cmd: bin/a}]}\n",
		"package.json":        `{"scripts": {"pretest": "run-s lint:*", "test": "node check.js && node src/app.js", "lint:sh": "sh inner.sh", "start": "bin/a"}}`,
		"web/package.json":    `{"scripts": {"test": "bin/a"}}`,
		"composer.json":       `{"scripts": {"test": ["@lint", "@php check.php"], "lint": "sh inner.sh", "post-install-cmd": "bin/b"}}`,
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Project{Files: files, Dir: "/home/shop", IsTest: func(name string) bool {
		return strings.HasPrefix(name, "tests/") || strings.HasSuffix(name, "_test.sh")
	}}
}

// commands maps the scripts that are run to the commands that run just those, one a line.
var commands = map[string]string{
	"gate.sh": `sh gate.sh src/app.sh
		sh -e gate.sh
		/bin/bash --noprofile -euo pipefail +o posix -- ./gate.sh
		CI=1 ./gate.sh --all | tee log
		. ./gate.sh
		source gate.sh
		sh < gate.sh
		bash -s one <gate.sh
		cat gate.sh | sh -e
		cat <gate.sh | tr -d '\r' | sh
		sh -c "$(cat gate.sh)"
		eval "$(<gate.sh)"
		bash <(cat gate.sh)
		bash <<< 'sh gate.sh'
		bash -ec 'if true; then env A=1 ./gate.sh; fi'
		bash -o pipefail -c 'sh "$1"' _ gate.sh
		G=gate.sh; sh $G
		sh "$PWD/gate.sh"
		sh $CI_PROJECT_DIR/gate.sh
		sh /home/shop/gate.sh
		/usr/bin/env -u A -i B=1 timeout -k 5 60 nice -n 5 stdbuf -oL sh gate.sh
		time command sh gate.sh
		env -C web sh ../gate.sh
		env -S 'sh -e gate.sh'
		flock /tmp/lock -c 'sh gate.sh'
		echo gate.sh | xargs sh
		echo gate.sh | xargs -I{} sh -e {}
		git ls-files | xargs -n 1 sh gate.sh
		PATH=.:$PATH gate.sh
		ddev exec "cd web && DB=x ../gate.sh"
		ddev exec -d /var/www/html/web sh ../gate.sh
		docker compose exec -T -u www app sh gate.sh
		cd web; cd -; sh gate.sh
		sh gate.sh; echo "open`,
	"my scripts/check.sh": `sh "my scripts/check.sh" && echo 'a; bin/a' # bin/b`,
	"bin/b web/bin/a":     `(cd web && bin/a) && go test $(bin/b)`,
	"ci/a.sh ci/b.sh": `for s in ci/[ab].sh; do sh "$s" || exit; done
		find ci -name '?.sh' -exec sh {} \;
		ls ci/?.sh | xargs -n1 bash`,
	"ci/a.sh link.sh": `./link.sh`,
	"ci/b.sh linked":  `sh linked/b.sh`,
	"check.py": `python3.12 -u -W error check.py src/app.py
		python - < check.py
		uv run --with ruff check.py
		poetry run python check.py
		python -m coverage run check.py
		python -m check`,
	"tools/check.py":     `uv run python -Bm tools.check`,
	"tools/lint/main.go": `go run -tags x ./tools/lint`,
	"check.js setup.js":  `node --no-warnings -r ./setup.js check.js`,
	"check.ts": `npx --yes tsx check.ts
		deno run -A check.ts
		pnpm exec ts-node check.ts`,
	"check.rb":  `bundle exec ruby -w -Ilib check.rb`,
	"Rakefile":  `bundle exec rake test`,
	"check.pl":  `perl -Mstrict -w check.pl`,
	"check.awk": `awk -f check.awk src/app.sh`,
	"check.php": `ddev php -c php.ini -d memory_limit=-1 check.php
		php -f check.php src/app.php
		vendor/bin/drush scr check.php`,

	"inner.sh outer.sh":           `./outer.sh`,
	"check.py ci/a.sh ci/here.sh": `bash ci/here.sh`,
	"ci/top.sh inner.sh":          `sh ci/top.sh`,
	"gate.sh with-env":            `./with-env sh gate.sh`,
	"smoke.sh":                    `sh smoke.sh`,
	"Makefile check.py ci/b.sh inner.sh mk/lint.mk": `make -j 4
		make -sf Makefile all V=1`,
	"web/GNUmakefile web/bin/a": `make -C web
		make test --directory=web
		cd web && make`,
	"Makefile mk/lint.mk web/GNUmakefile web/bin/a":            `make sub`,
	"ci/a.sh inner.sh justfile more.just":                      `just test`,
	"Taskfile.yml ci/a.sh inner.sh web/Taskfile.yml web/bin/a": `task`,
	"check.js inner.sh": `npm test
		cd src && npm run --silent test -- --ci
		yarn test`,
	"web/bin/a": `npm test --prefix web
		pnpm -C web run test`,
	"check.php inner.sh": `ddev composer test`,

	"": `sh -n src/app.sh
		shellcheck src/app.sh gate.sh
		timeout 60 shellcheck src/app.sh
		cat src/app.sh | grep -q x
		grep -q x < src/app.sh
		test "$(cat src/app.sh)" = x
		find src -name '*.php' -exec php -l {} \;
		ls src/*.sh | xargs -n1 bash -n
		php vendor/bin/phpcs src/app.php
		node --check src/app.js
		node --test src/app.js
		ruby -wc src/app.rb
		perl -ne 'print' src/app.sh
		awk '/x/' src/app.sh
		python -m py_compile src/app.py
		python -c 'import sys' src/app.py
		python -m shop
		uv run ruff check src/app.py
		npx eslint src/app.js
		command -v ./gate.sh
		go run ./cmd/shop
		sh tests/a_test.sh
		sh ../gate.sh
		/usr/bin/true`,
}

func TestCommandsRunTheirScriptsAndNotWhatTheyOnlyName(t *testing.T) {
	t.Parallel()
	p := project()
	for want, lines := range commands {
		for command := range strings.Lines(lines) {
			if got := strings.Join(slices.Sorted(slices.Values(p.Find([]string{command}, nil).Scripts)), " "); got != want {
				t.Errorf("%s runs %q, want %q", strings.TrimSpace(command), got, want)
			}
		}
	}
}

func TestRunnersShadowsManifestsAndSetup(t *testing.T) {
	t.Parallel()
	found := project().Find([]string{"sh -e tests/run.sh", "make run", "pnpm -r test"}, []string{"node src/app.js", "composer install", "sh <<E\nsh gate.sh\nE"})
	for want, got := range map[string][]string{
		"ci/a.sh Makefile mk/lint.mk bin/a web/bin/a inner.sh check.js bin/b gate.sh": found.Scripts,
		"tests/run.sh tests/lib.sh":                   found.Runners,
		"GNUmakefile makefile":                        found.Shadows,
		"package.json web/package.json composer.json": found.Manifests,
	} {
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	if got := project().Find(nil, []string{"npm ci"}).Manifests; got != nil {
		t.Errorf("an install that runs no script protects %q", got)
	}
}

func TestAnyCommandEndsAndFindsOnlyFilesThatExist(t *testing.T) {
	t.Parallel()
	words := []string{"''", "-", "--", "$(", ")", "${A[x]}", "$((1/0))", "${A:?}"}
	for _, lines := range commands {
		words = append(words, strings.Fields(lines)...)
	}
	slices.Sort(words)
	p, random := project(), rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var command string
		for range random.IntN(7) {
			command += words[random.IntN(len(words))] + " "
		}
		for _, file := range p.Find([]string{command}, nil).Scripts {
			if _, err := fs.Lstat(p.Files, file); err != nil {
				t.Errorf("%s: %v", command, err)
			}
		}
	}
}
