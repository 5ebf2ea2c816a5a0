package source

import "testing"

func TestPytestsSettingsAreTakenApartFromTheProjects(t *testing.T) {
	const old = "\ufeff[tool.pytest.ini_options]\r\naddopts = [\r\n  \"-q\",\r\n]\r\n\r\n[project]\r\nname = \"shop\"\r\n"
	const changed = "[project]\nname = \"shop\"\ndependencies = [\"six\"]\n[tool.pytest.ini_options] # ours\naddopts = \"-p helper\""
	const want = "[project]\nname = \"shop\"\ndependencies = [\"six\"]\n[tool.pytest.ini_options]\naddopts = [\n  \"-q\",\n]\n"
	if got := string(WithTestsOf("api/pyproject.toml", []byte(changed), []byte(old))); got != want {
		t.Errorf("got\n%s", got)
	}
	if got := InlineTests("setup.cfg", []byte("[metadata]\nname = shop\n")); got != nil {
		t.Errorf("a file with no such section gave %q", got)
	}
}
