package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	workflows "ralph/.github"
)

// actionsJob plays a workflow as a runner would. It runs the shell steps for real, and none of the actions.
type actionsJob struct {
	t *testing.T
	// context holds what expressions can name. A name under inputs, vars or secrets may be missing.
	context   map[string]string
	environ   []string
	workspace string

	temp, log string
	failed    bool
	// ran names the steps that were not skipped.
	ran []string
}

type actionsStep struct {
	ID, Name, If, Uses, Run string
	Env                     map[string]string
	Dir                     string `yaml:"working-directory"`
}

func siteJob(t *testing.T) (env map[string]string, steps []actionsStep) {
	t.Helper()
	return jobOf(t, workflows.Site, "ralph")
}

func jobOf(t *testing.T, text, name string) (env map[string]string, steps []actionsStep) {
	t.Helper()
	var workflow struct {
		Jobs map[string]struct {
			Env   map[string]string
			Steps []actionsStep
		}
	}
	if err := yaml.Unmarshal([]byte(text), &workflow); err != nil {
		t.Fatal(err)
	}
	return workflow.Jobs[name].Env, workflow.Jobs[name].Steps
}

func (j *actionsJob) play(jobEnv map[string]string, steps []actionsStep) {
	j.t.Helper()
	j.temp = j.t.TempDir()
	for _, step := range steps {
		if (j.failed && !strings.Contains(step.If, "always()")) || (step.If != "" && j.evaluate(step.If) == "false") {
			continue
		}
		j.ran = append(j.ran, step.Name+step.Uses)
		if strings.Contains(step.Run, "${{") {
			j.t.Errorf("%s pastes an expression into its script", step.Name)
		}
		if step.Run != "" {
			env := maps.Clone(jobEnv)
			maps.Copy(env, step.Env)
			j.shell(step, env)
		}
	}
}

var actionsExpression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

func (j *actionsJob) shell(step actionsStep, env map[string]string) {
	outputs := filepath.Join(j.t.TempDir(), "outputs")
	cmd := exec.CommandContext(j.t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
	if cmd.Dir = j.workspace; step.Dir != "" {
		cmd.Dir = j.evaluate(strings.Trim(step.Dir, "${} "))
	}
	cmd.Env = append(slices.Clone(j.environ), "RUNNER_TEMP="+j.temp, "GITHUB_WORKSPACE="+j.workspace, "GITHUB_OUTPUT="+outputs,
		"GITHUB_PATH="+filepath.Join(j.temp, "path"), "GITHUB_STEP_SUMMARY="+filepath.Join(j.temp, "summary"))
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+actionsExpression.ReplaceAllStringFunc(value, func(expression string) string {
			return j.evaluate(strings.Trim(expression, "${} "))
		}))
	}
	output, err := cmd.CombinedOutput()
	j.log += string(output)
	j.failed = j.failed || err != nil
	j.context["steps."+step.ID+".outcome"] = map[bool]string{true: "success", false: "failure"}[err == nil]
	set, _ := os.ReadFile(outputs)
	for line := range strings.Lines(string(set)) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		j.context["steps."+step.ID+".outputs."+name] = value
	}
}

// read returns a file of the job's temporary folder, or "".
func (j *actionsJob) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(j.temp, name))
	return string(data)
}

// evaluate knows as much of GitHub's expressions as the workflow uses, and fails on the rest.
func (j *actionsJob) evaluate(expression string) string {
	for _, operator := range []string{" || ", " && ", " == ", " != "} {
		before, after, found := strings.Cut(expression, operator)
		if !found {
			continue
		}
		left, right := j.evaluate(before), j.evaluate(after)
		switch truthy := left != "" && left != "false"; {
		case operator == " == " || operator == " != ":
			return strconv.FormatBool((left == right) == (operator == " == "))
		case truthy == (operator == " || "):
			return left
		}
		return right
	}
	scope, _, _ := strings.Cut(expression, ".")
	value, known := j.context[expression]
	switch {
	case strings.HasPrefix(expression, "'"):
		return strings.Trim(expression, "'")
	case expression == "always()":
		return "true"
	case !known && !slices.Contains([]string{"inputs", "vars", "secrets", "steps"}, scope):
		j.t.Fatalf("the test does not know the expression %s", expression)
	}
	return value
}
