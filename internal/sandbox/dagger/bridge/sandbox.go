package bridge

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/dagger/treesync"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
	"ralph/internal/work"
)

// sandbox runs jobs in containers that a session's module starts.
type sandbox struct {
	Setup
	session   *session
	environ   []string
	described sync.Once

	// mu holds jobs that use the checkout to one at a time.
	mu       sync.Mutex
	checkout *treesync.Host
}

func (s *session) sandbox(environ []string) func(Setup) job.Sandbox {
	return func(setup Setup) job.Sandbox {
		if setup.Warn == nil {
			setup.Warn = func(string) {}
		}
		return &sandbox{
			Setup: setup, session: s, environ: environ,
			checkout: treesync.NewHost(setup.Repo, setup.Kept, setup.Settings.DDEV.Dependencies),
		}
	}
}

// Run implements job.Sandbox.
//
// A port that the job needs may be taken in its container. Dagger listens there on a random one, so the next container
// has better luck. It also reuses containers' networks, in which a closed connection holds its port for a minute.
func (s *sandbox) Run(ctx context.Context, j job.Job, streams job.Streams) (job.Result, error) {
	for pause := time.Second / 4; ; pause *= 2 {
		result, err := s.runOnce(ctx, j, streams)
		if _, taken := errors.AsType[protocol.PortTaken](err); !taken || pause > time.Minute {
			return result, err
		}
		_ = work.Wait(ctx, pause) // runOnce reports the end of ctx
	}
}

func (s *sandbox) runOnce(ctx context.Context, j job.Job, streams job.Streams) (job.Result, error) {
	if err := ctx.Err(); err != nil {
		return job.Result{}, err
	}
	order, launch := s.order(j), protocol.Launch{Token: rand.Text(), Kind: j.Kind, Label: j.Label, Image: s.Settings.Image}
	r := &run{job: newJobContext(ctx), streams: streams, warn: s.Warn, image: s.describe}
	defer r.job.cancel()
	var site Site
	if j.Kind != job.Tool {
		s.mu.Lock()
		defer s.mu.Unlock()
		site, launch.Volume, r.checkout = s.Site, volumeName(s.Repo.Dir), s.checkout
		r.rescue.Dir = filepath.Join(s.StateDir, "rescued", time.Now().Format("20060102-150405-")+launch.Token[:4])
	}
	if site != nil {
		described, err := site.Describe(ctx)
		if err != nil {
			return job.Result{}, err
		}
		launch.Hosts, order.CA = described.Hostnames, described.CA
		order.Ports = append(order.Ports, described.HTTPPort, described.HTTPSPort)
	}
	slices.Sort(order.Ports)
	order.Ports = slices.DeleteFunc(slices.Compact(order.Ports), func(port int) bool { return port == 0 })

	result, err := r.execute(s.session, launch, order, site)
	if saved := r.rescue.Summary(); saved != "" {
		s.Warn(saved)
	}
	return result, err
}

// describe passes on the first container's description. All of a sandbox's containers have the same image.
func (s *sandbox) describe(image string) {
	if s.Image != nil {
		s.described.Do(func() { s.Image(image) })
	}
}

// order gives the job its share of the environment, and no secrets but its own.
func (s *sandbox) order(j job.Job) protocol.Order {
	passed := append(host.PortableEnv(s.Credentials.Withhold(s.environ), j.Kind, s.Settings.PassEnv), j.Login...)
	j.Env, j.Login = slices.Concat(passed, j.Env, s.Credentials.Environ(j.Secrets)), nil

	return protocol.Order{Job: j, Ports: loopbackPorts(passed)}
}

// loopbackPorts finds the addresses on this machine among the variables that a job gets from
// its user, such as a model gateway in ANTHROPIC_BASE_URL. In a container they would lead nowhere.
func loopbackPorts(environ []string) []int {
	var ports []int
	for _, pair := range environ {
		_, value, _ := strings.Cut(pair, "=")
		address, err := url.Parse(value)
		if err != nil || address.Hostname() != "localhost" && address.Hostname() != "127.0.0.1" {
			continue
		}
		if port, err := strconv.ParseUint(address.Port(), 10, 16); err == nil {
			ports = append(ports, int(port))
		}
	}
	return ports
}

// volumeName differs between machines too, since several may share an engine.
func volumeName(checkout string) string {
	machine, _ := os.Hostname()
	sum := sha256.Sum256([]byte(machine + "\x00" + checkout))
	return fmt.Sprintf("ralph-%x", sum[:12])
}
