package ddev

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/sandbox/job"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/work"
)

func TestTranslate(t *testing.T) {
	t.Parallel()
	p := policy{verbs: append(config.Defaults().DDEV.Verbs, "phpunit", "delete"), webCommands: []string{"phpunit"}}
	for line, want := range map[string]string{
		"exec ls -p":                       "exec --skip-hooks -- ls -p",
		"exec --raw -s web -d web/a -- -x": "exec --skip-hooks --dir=/var/www/html/web/a -- -x",
		"drush -p other cr":                "exec --skip-hooks -- drush -p other cr",
		"mysql -e x":                       "exec --skip-hooks --service=db -- mysql -e x",
		"composer require a/b:^1":          `exec --skip-hooks -- cd "${DDEV_COMPOSER_ROOT:-.}" && composer require 'a/b:^1'`,
		"npm ci":                           "exec --skip-hooks --dir=/var/www/html/theme -- npm ci",
		"phpunit -v":                       "exec --skip-hooks -- /mnt/ddev_config/commands/web/phpunit -v",
		"delete -Oy":                       "exec --skip-hooks -- delete -Oy",
		"logs -s db --tail=5 -t":           "logs --skip-hooks --service=db --tail=5 --time",
		"describe -j":                      "describe --skip-hooks -j",

		"": "", "snapshot restore x": "", "import-db --file=/x": "", "-j exec ls": "", ". ls": "", "exec": "", "exec -d": "",
		"exec -p other ls": "", "exec -pother ls": "", "exec --project=other ls": "", "exec -s db ls": "", "exec -u root ls": "",
		"exec -d /etc ls": "", "exec -d ../x ls": "", "exec -d /var/www/html2 ls": "", "exec --skip-hooks=false ls": "", "exec a\x00b": "",
		"logs other": "", "logs -f": "", "logs -s ddev-router": "", "logs --tail other": "", "describe other": "",
	} {
		args, err := p.translate(strings.Fields(line), "theme")
		if got := strings.Join(args, " "); got != want || (err == nil) == (want == "") {
			t.Errorf("%q became %q, %v; want %q", line, got, err, want)
		}
	}
	for _, dir := range []string{"..", "/tmp", "a/../.."} {
		if _, err := p.translate([]string{"npm", "ci"}, dir); err == nil {
			t.Errorf("a call from %q was allowed", dir)
		}
	}
}

func TestACallStartsWithAFileOnlyWhereExecIsAllowed(t *testing.T) {
	t.Parallel()
	p := policy{verbs: []string{"exec"}}
	for line, want := range map[string]string{
		"exec -- ls":                 "exec|--|. /tmp/a.sh; ls",
		"exec -- ls -l":              "exec|--|.|/tmp/a.sh;|ls|-l",
		"exec --service=db -- mysql": "exec|--service=db|--|mysql",
		"logs":                       "logs",
	} {
		if args, err := p.startWith("/tmp/a.sh", strings.Fields(line)); err != nil || strings.Join(args, "|") != want {
			t.Errorf("%q became %q, %v; want %q", line, args, err, want)
		}
	}
	for file, verb := range map[string]string{"/tmp/a.sh": "drush", "a.sh": "exec", "/tmp/a;id": "exec", "/tmp/a\n": "exec"} {
		if _, err := (policy{verbs: []string{verb}}).startWith(file, inWeb("ls")); err == nil {
			t.Errorf("%q was allowed with the verb %s", file, verb)
		}
	}
}

func TestRandomCallsReachTheHostOnlyWithKnownFlags(t *testing.T) {
	t.Parallel()
	p := policy{verbs: config.Defaults().DDEV.Verbs}
	words := append([]string{"-p", "--project", "other", "--", "-s", "db", "-d", "/", "--raw", "-q", "--tail", "7", "-j", "", "=", "-"}, p.verbs...)
	known := []string{skipHooks, "-q", "-j", "--tail=7", "--service=db"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		args := make([]string, 1+random.IntN(6))
		for i := range args {
			args[i] = words[random.IntN(len(words))]
		}
		out, err := p.translate(args, "")
		if err != nil {
			continue
		}
		if end := slices.Index(out, "--"); end >= 0 {
			out = out[:end]
		}
		unknown := func(flag string) bool {
			return !slices.Contains(known, flag) && !strings.HasPrefix(flag, "--dir="+webRoot)
		}
		if !slices.Contains([]string{"exec", "logs", "describe"}, out[0]) || out[1] != skipHooks || slices.ContainsFunc(out[1:], unknown) {
			t.Fatalf("%q became %q", args, out)
		}
	}
}

func TestRefusalIsAnExitCodeAndMakesNoCall(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, ddevsim.Config{})
	if code, out := l.forward(l.open(), "delete", "-Oy"); code != ExitRefused || !strings.Contains(out, "exec, drush") || l.calls("") != 0 {
		t.Errorf("exit %d after %d calls: %s", code, l.calls(""), out)
	}
}

func TestForwardCarriesStreamsExitCodesAndFiles(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, ddevsim.Config{Mutagen: true})
	site := l.open()
	l.forward(site, "describe")
	l.repo.Write(gittest.Files{"edited": "just now "})
	var stdout, stderr bytes.Buffer
	code, err := site.Forward(t.Context(), Request{
		Args: []string{"exec", "-q", "cat edited -; echo oh >&2; exit 7"}, Stdin: strings.NewReader("\x00\xff"), Stdout: &stdout, Stderr: &stderr,
	})
	if code != 7 || err != nil || stdout.String() != "just now \x00\xff" || stderr.String() != "oh\n" {
		t.Errorf("got %d, %v, %q, %q", code, err, &stdout, &stderr)
	}
	if code, _ := l.forward(site, "drush", "nonsense"); code != 3 {
		t.Errorf("drush's exit code 3 became %d", code)
	}
	if l.forward(site, "drush", "cex", "-y"); l.repo.Read("config/sync/system.site.yml") == "" {
		t.Error("the exported file did not reach the checkout")
	}
}

func TestProgramsGetTheirInputAndTheirArgumentsUnchanged(t *testing.T) {
	t.Parallel()
	site := newLaptop(t, ddevsim.Config{}).open()
	words := []string{"$HOME", "a;b", "it's", "", "`id`", "*", "two\nlines", `\"`}
	var stdout bytes.Buffer
	code, err := site.Forward(t.Context(), Request{
		Args:  append([]string{"exec", "--raw", "sh", "-c", `cat; printf '|%s' "$@"`, "sh"}, words...),
		Stdin: strings.NewReader("input"), Stdout: &stdout,
	})
	if want := "input|" + strings.Join(words, "|"); code != 0 || err != nil || stdout.String() != want {
		t.Errorf("got %d, %v, %q; want %q", code, err, &stdout, want)
	}
}

func TestForwardEndsWithItsCommandOrItsContext(t *testing.T) {
	t.Parallel()
	site := newLaptop(t, ddevsim.Config{}).open()
	neverEnds, keepOpen := io.Pipe()
	defer keepOpen.Close()
	_, err := site.Forward(t.Context(), Request{Args: []string{"exec", "true"}, Stdin: neverEnds})
	must(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	output, stdout := io.Pipe()
	go func() {
		_, _ = output.Read(make([]byte, 100))
		cancel()
	}()
	if _, err := site.Forward(ctx, Request{Args: []string{"exec", "echo up; sleep 3600"}, Stdout: stdout}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestHostRunsNothingOfTheProjectAndPassesNoCredential(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, ddevsim.Config{})
	hook := "[{exec-host: touch ran}]"
	l.repo.Write(gittest.Files{
		".ddev/commands/host/drush": "touch ran",
		".ddev/config.more.yaml": "web_environment: [SEEN=$GH_TOKEN$KEPT]\n" +
			"hooks: {pre-exec: " + hook + ", pre-describe: " + hook + ", post-start: " + hook + "}",
		"sub/.ddev/config.yaml": "name: other",
	})
	l.opts.Environ = append(l.opts.Environ, "GH_TOKEN=made-up", "KEPT=kept")
	site := l.begin()
	_, err := site.Reset(t.Context(), true)
	must(t, err)
	l.forward(site, "drush", "cr")
	var out bytes.Buffer
	_, err = site.Forward(t.Context(), Request{Args: []string{"exec", "echo $SEEN $DDEV_SITENAME"}, Dir: "sub", Stdout: &out})
	if err != nil || out.String() != "kept shop\n" || strings.Contains(l.repo.Git("status", "--porcelain"), "ran") {
		t.Fatalf("got %q, %v, and\n%s", &out, err, l.repo.Git("status", "--porcelain"))
	}
	if l.ddev("drush"); !strings.Contains(l.repo.Git("status", "--porcelain"), "ran") {
		t.Error("the project's host command does not run even when called directly")
	}
}

type sandboxFunc func(context.Context) error

func (f sandboxFunc) Run(ctx context.Context, _ job.Job, _ job.Streams) (job.Result, error) {
	return job.Result{}, f(ctx)
}

func TestASiteThatGoesDownIsTheJobsError(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, ddevsim.Config{})
	site := l.open()
	must(t, site.Healthy(t.Context()))
	l.configure(ddevsim.Config{DockerDown: true})
	_, err := site.Watch(sandboxFunc(func(ctx context.Context) error {
		_, _ = site.Forward(ctx, Request{Args: []string{"exec", "phpunit"}})
		return nil
	})).Run(t.Context(), job.Job{Kind: job.Gate}, job.Streams{})
	wantFault(t, err, work.SiteDown, "Docker")
	wantFault(t, site.Begin(t.Context()), work.SiteDown, "Docker")

	l.configure(ddevsim.Config{})
	l.ddev("stop")
	wantFault(t, site.Healthy(t.Context()), work.SiteDown, "ddev start")
	must(t, site.Begin(t.Context()))
	must(t, site.Healthy(t.Context()))
}

func TestDescribeGivesTheCertificateAndNoKey(t *testing.T) {
	t.Parallel()
	const certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
	both := certificate + strings.ReplaceAll(certificate, "CERTIFICATE", "PRIVATE KEY")
	site := newLaptop(t, ddevsim.Config{Router: ddevsim.Endpoint{HTTPPort: 8080, HTTPSPort: 8443, CA: []byte(both)}}).open()
	d, err := site.Describe(t.Context())
	if err != nil || string(d.CA) != certificate || d.HTTPPort != 8080 || d.HTTPSPort != 8443 || !slices.Equal(d.Hostnames, []string{"shop.ddev.site"}) {
		t.Errorf("got %+v, %v", d, err)
	}
	if link, err := site.LoginLink(t.Context()); err != nil || !strings.HasPrefix(link, "https://shop.ddev.site:8443/user/reset/") {
		t.Errorf("the login link is %q, %v", link, err)
	}
}

func TestBrowserFindsThePresentFilesEvenWithoutALoginLink(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, ddevsim.Config{Mutagen: true})
	l.opts.DDEV.Login = "false"
	site := l.begin()
	l.repo.Write(gittest.Files{"page.twig": "new"})
	if link, err := site.LoginLink(t.Context()); link != "" || err != nil {
		t.Errorf("got %q, %v", link, err)
	}
	if page, built := l.ddev("exec", "cat page.twig"), l.sql("SHOW TABLES"); page != "new" || built != "cache_default" {
		t.Errorf("the site has the page %q and the tables %q", page, built)
	}
}

func TestExposedSecretsAreNamedWithoutTheirValues(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, ddevsim.Config{})
	l.repo.Write(gittest.Files{
		".ddev/config.local.yaml": "web_environment: [MITTWALD_API_TOKEN=made-up, KEYBOARD=de, EMPTY_SECRET=]",
		".env":                    "MAILER_DSN=smtp://shop:made-up@mail\r\nRALPH_BRIDGE_TOKEN=cmd://ralph\r\n",
	})
	got, err := l.open().ExposedSecrets(t.Context())
	if want := []string{"MITTWALD_API_TOKEN in the web container's environment", "MAILER_DSN in .env"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestProjectWithoutDDEVNeedsNone(t *testing.T) {
	t.Parallel()
	l := bareLaptop(t, gittest.Files{"a": "a"})
	l.opts.Environ = nil
	site, ctx := l.begin(), t.Context()
	restored, resetErr := site.Reset(ctx, true)
	url, urlErr := site.URL(ctx)
	link, linkErr := site.LoginLink(ctx)
	must(t, errors.Join(resetErr, urlErr, linkErr, site.Prepared(ctx, nil), site.Healthy(ctx), site.End(ctx)))
	if code, _ := l.forward(site, "exec", "ls"); restored || url+link != "" || code != ExitRefused {
		t.Errorf("got %t, %q, %q, exit %d", restored, url, link, code)
	}
}
