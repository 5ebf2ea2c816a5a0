//go:build tools

package tracker_test

import (
	"os"
	"os/exec"
	"testing"

	"ralph/internal/config"
	"ralph/internal/sandbox/host"
	"ralph/internal/testkit/standin/ghsim"
)

func TestToolsGitHubKeepsTheContractWithTheRealGH(t *testing.T) {
	if _, err := exec.LookPath("gh"); err != nil {
		t.Fatal(err)
	}
	contract(t, func(t *testing.T) world {
		w := newGitHub(t).(*githubWorld)
		w.options.Env = []string{w.ForRealGH(t)}
		w.options.Sandbox = host.Sandbox{
			Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, Credentials: config.Credentials{GHToken: ghsim.Token},
		}
		return w
	})
}
