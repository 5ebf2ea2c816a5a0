package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

// dispatch plays one job on a self-hosted runner, which has no credential and no git identity of its own.
func (w *World) dispatch(t *testing.T, workspace string, given map[string]string) *actionsJob {
	t.Helper()
	job := &actionsJob{t: t, workspace: workspace, context: map[string]string{
		"runner.environment": "self-hosted", "vars.RALPH_RUNTIME": "host",
		"github.server_url": "https://example.com", "github.token": ghsim.Token, "inputs.dry-run": "false", "inputs.follow-up": "false",
		"secrets.ANTHROPIC_API_KEY": ModelKey, "secrets.JIRA_EMAIL": jirasim.Email, "secrets.JIRA_API_TOKEN": jirasim.Token,
	}}
	maps.Copy(job.context, given)
	job.environ = slices.DeleteFunc(slices.Clone(w.Env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{config.AnthropicAPIKey, config.JiraEmail, config.JiraAPIToken, config.GHToken}, name) ||
			strings.HasPrefix(name, "GIT_AUTHOR") || strings.HasPrefix(name, "GIT_COMMITTER")
	})
	job.environ = append(job.environ, "RUNNER_ENVIRONMENT=self-hosted", "GITHUB_REF_NAME=develop",
		"GITHUB_SERVER_URL="+filepath.Dir(w.Origin), "GITHUB_REPOSITORY="+filepath.Base(w.Origin))
	job.play(siteJob(t))
	return job
}

func wantJob(t *testing.T, job *actionsJob, failed bool, summary ...string) {
	t.Helper()
	if job.failed != failed {
		t.Fatalf("the job failed: %v, want %v\n%s", job.failed, failed, job.log)
	}
	Contains(t, "the job's summary", job.read("summary"), summary...)
}

func TestTheWorkflowsShellStepsDriveRalph(t *testing.T) {
	t.Parallel()
	w, workspace := New(t, Options{}), t.TempDir()
	w.OriginGit("symbolic-ref", "HEAD", "refs/heads/develop")
	w.Story("SHOP-1", "SHOP-2")
	w.Story("SHOP-3", "SHOP-4")
	w.Story("SHOP-5", "SHOP-6")

	job := w.dispatch(t, workspace, map[string]string{"inputs.dry-run": "true"})
	wantJob(t, job, false, "No run was started")
	Contains(t, "the dry run", job.log, "take    SHOP-5")

	job = w.dispatch(t, workspace, map[string]string{"inputs.max": "1", "inputs.budget": "20"})
	wantJob(t, job, false, "1 delivered", w.GitHub.Pulls()[0].URL)
	Contains(t, "the report", job.read("ralph-artifacts/report.html"), "Story SHOP-1")
	Equal(t, "the committer", w.OriginGit("log", "-1", "--format=%cn", "feature/SHOP-1"), "github-actions[bot]")
	shared, err := os.ReadDir(workspace)
	w.must(err)
	Equal(t, "the files in the workspace that other workflows share", len(shared), 0)
	Contains(t, "ralph's own checkout", job.context["steps.checkout.outputs.dir"], "/ralph-checkouts/")
	gitConfig, err := os.ReadFile(filepath.Join(job.context["steps.checkout.outputs.dir"], ".git/config"))
	w.must(err)
	lacks(t, "that checkout's .git/config", string(gitConfig), ghsim.Token)

	w.Script(Red("SHOP-6", 0))
	job = w.dispatch(t, workspace, map[string]string{"inputs.story": "SHOP-5"})
	wantJob(t, job, true, "1 blocked")
	Contains(t, "the pushed branches", w.OriginGit("branch"), "feature/SHOP-5")
	Equal(t, "the last step", job.ran[len(job.ran)-1], "actions/upload-artifact@v7")

	w.Script(claudesim.Rule{Phase: work.PhaseReview, Fault: claudesim.BadKey})
	job = w.dispatch(t, workspace, nil)
	wantJob(t, job, true, "Run failed")
	elsewhere := w.Clone().Repo
	elsewhere.Git("fetch", "--quiet", filepath.Join(job.temp, "ralph-artifacts/unpushed.bundle"), "refs/heads/*:refs/heads/from-ci/*")
	Equal(t, "the unpushed work", elsewhere.Git("show", "from-ci/feature/SHOP-3:src/SHOP-4-1.txt"), "built")
}

func TestTheWorkflowsInputsStayText(t *testing.T) {
	t.Parallel()
	w, workspace, marker := New(t, Options{}), t.TempDir(), filepath.Join(t.TempDir(), "ran")
	w.OriginGit("symbolic-ref", "HEAD", "refs/heads/develop")
	w.Story("SHOP-1", "SHOP-2")
	for input, text := range map[string]string{
		"max": "1 --no-pr", "budget": `"; touch ` + marker + `; "`, "story": "--gate=$(touch " + marker + ")",
	} {
		wantJob(t, w.dispatch(t, workspace, map[string]string{"inputs." + input: text}), true)
	}
	if _, err := os.Stat(marker); err == nil || len(w.Calls()) > 0 {
		t.Errorf("an input was obeyed; the model had %d calls", len(w.Calls()))
	}
}

func TestTheWorkflowGoesOnInAWorkspaceThatRalphHasUsed(t *testing.T) {
	t.Parallel()
	w := New(t, Options{})
	w.Repo.Write(map[string]string{".git/ralph-checkout": "runner\n"})

	job := w.dispatch(t, w.Repo.Dir, map[string]string{"inputs.dry-run": "true"})

	wantJob(t, job, false, "No run was started")
	Equal(t, "the checkout", job.context["steps.checkout.outputs.dir"], w.Repo.Dir)
	Contains(t, "the log", job.log, "::warning::")
}
