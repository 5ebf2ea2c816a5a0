package results

import (
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestReportsOfRealRunners(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- tests/CartTest.php --")
	parse(t, p.root, readReport, recorded(t, "phpunit.xml")).is(0, `runners
		crashed Shop.CartTest::testCrash
		skipped Shop.CartTest::testLater
		failed Shop.CartTest::testTotal with data set "two items"
		passed Shop.CartTest::testTotal with data set #0`).
		has(Test{ID: "Shop.CartTest::testCrash", Name: "testCrash", Group: "Shop.CartTest::testCrash", File: "tests/CartTest.php", Message: "boom"})
	parse(t, p.root, readReport, recorded(t, "pytest.xml")).
		has(Test{ID: "tests.test_cart::test_total[2]", Name: "test_total[2]", Group: "tests.test_cart::test_total", Message: "assert 1 == 2"})
	parse(t, p.root, readReport, recorded(t, "node.tap")).is(0, `runners
		failed cart
		passed cart > adds # 1
		failed cart > totals
		skipped cart > waits
		skipped plans`).
		has(Test{ID: "cart > totals", Name: "totals", Group: "cart > totals", Message: "not ok"})
}

func TestAReportReadsTheSameHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"phpunit.xml", "node.tap"} {
		text := strings.NewReplacer("Total", "Größe", "totals", "größe").Replace(recorded(t, name))
		want := parse(t, t.Name(), readReport, text).Report
		wide := strings.Replace(text, "UTF-8", "UTF-16", 1)
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(wide)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(wide)
		for i, saved := range []string{"\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), "\n" + text, little, big} {
			if got := parse(t, t.Name(), readReport, saved).Report; !reflect.DeepEqual(got, want) || len(got.Tests) < 4 || got.Problem != "" {
				t.Errorf("%s in form %d gave %+v, want %+v", name, i, got, want)
			}
		}
	}
	parse(t, "", readReport, "<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='caf\xe9 \x1b'/></testsuite>").is(0, "runners\npassed café")
}

func TestABadReportIsAProblemThatNamesItsCause(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		" \n":                            "empty",
		"All tests passed":               "neither JUnit XML nor TAP",
		"<html></html>":                  "not JUnit XML",
		"<testsuite><testcase name='a'>": "cut off",
		"<testsuite failures='1'><testcase name='a'/></testsuite>": "names no test that failed",
		"<testsuite><error/></testsuite>":                          "names no test that failed",
		strings.Repeat("<testsuite>", 200):                         "more than 100 levels deep",
		"ok 1\n":                                                   "no plan",
		"1..2\nok 1\n":                                             "plans 2 tests and has 1",
		"1..1\nok 1\nBail out! No database\n":                      "bailed out",
		"<testsuite>" + strings.Repeat("<testcase/>", maxTests+1):  "more than 50000 tests",
	} {
		if got := parse(t, "", readReport, text).Problem; !strings.Contains(got, want) {
			t.Errorf("%.50q gave %q, want %q", text, got, want)
		}
	}
}

func TestRandomTestsSurviveBothFormats(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 6))
	words := []string{"ok", "not ok", "<a>", "&", `"`, "é", "1..2", "# SKIP", "---", "]]>", "Bail out!"}
	for range 200 {
		want := newCollector("")
		count := 1 + random.IntN(8)
		junit, tap := "<testsuite>", fmt.Sprintf("1..%d\n", count)
		for i := range count {
			name := "a " + words[random.IntN(len(words))] + " z"
			kind := random.IntN(3)
			want.add(Test{ID: name, Name: name, Status: []Status{Passed, Failed, Skipped}[kind]})
			var escaped strings.Builder
			_ = xml.EscapeText(&escaped, []byte(name))
			junit += fmt.Sprintf(`<testcase name="%s">%s</testcase>`, &escaped, []string{"", "<failure/>", "<skipped/>"}[kind])
			tap += fmt.Sprintf([]string{"ok %d - %s\n", "not ok %d %s\n", "ok %d - %s # skip\n"}[kind], i+1, strings.ReplaceAll(name, "#", `\#`))
		}
		for _, text := range []string{junit + "</testsuite>", tap} {
			if got := parse(t, "", readReport, text); !reflect.DeepEqual(got.Report, want.report()) {
				t.Fatalf("%s\ngave %+v", text, got.Report)
			}
		}
	}
}

func TestOnlyAReportThatTheCommandWroteCounts(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- out/old.tap --\n1..1\nok 1 old\n-- out/new.tap --\n1..1\nok 1 older")
	run := func(command string) outcome { return p.run(command, &Options{Report: "./out/*.tap"}) }
	run("exit 4").is(4, "runners")
	run(`printf '1..1\nnot ok 1 new\n' >out/new.tap`).is(0, "runners report\nfailed new")
	run("ln -s old.tap out/link.tap").is(0, "runners")
	if got := run(": >out/new.tap"); got.Problem != "test-report: out/new.tap: it is empty" {
		t.Errorf("an empty report gave %q", got.Problem)
	}
}
