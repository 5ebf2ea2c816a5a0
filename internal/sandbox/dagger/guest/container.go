package guest

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"ralph/internal/sandbox/dagger/protocol"
)

const (
	home       = "/home/ralph"
	caBundle   = "/etc/ssl/certs/ca-certificates.crt"
	caPolicies = "/etc/chromium/policies/managed/ralph.json"
)

// enterContainer does the little that needs root, in any image, and then gives root up
// for good. It returns the variables that go with what it has set up.
func enterContainer(ctx context.Context, order protocol.Order) ([]string, error) {
	environ := []string{"HOME=" + home, "USER=ralph", "LOGNAME=ralph"}
	errs := []error{addUser(), os.MkdirAll(home, 0o755), os.Chown(home, protocol.User, protocol.User)}
	if volume := os.Getenv(protocol.EnvVolume); volume != "" {
		// The home folder is new for each job, so that it carries no settings over. Downloads may stay.
		cache := filepath.Join(volume, "cache")
		environ = append(environ, "XDG_CACHE_HOME="+cache, "GOMODCACHE="+cache+"/go-mod", "npm_config_cache="+cache+"/npm")
		errs = append(errs, os.Chown(volume, protocol.User, protocol.User))
	}
	if len(order.CA) > 0 {
		environ = append(environ, "NODE_EXTRA_CA_CERTS="+caBundle)
		errs = append(errs, trust(order.CA))
	}
	for _, port := range order.Ports {
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		if errors.Is(err, syscall.EADDRINUSE) {
			return nil, protocol.PortTaken(port)
		} else if err != nil {
			return nil, err
		}
		go forward(ctx, listener, port)
	}
	errs = append(errs, syscall.Setgroups(nil), syscall.Setgid(protocol.User), syscall.Setuid(protocol.User))
	return environ, errors.Join(errs...)
}

// addUser is for a ready-made image: ssh refuses to run for a user with no name.
func addUser() error {
	users, _ := os.ReadFile("/etc/passwd")
	if strings.Contains(string(users), fmt.Sprintf(":x:%d:", protocol.User)) {
		return nil
	}
	return errors.Join(
		appendTo("/etc/passwd", fmt.Appendf(nil, "ralph:x:%d:%[1]d::%s:/bin/sh\n", protocol.User, home)),
		appendTo("/etc/group", fmt.Appendf(nil, "ralph:x:%d:\n", protocol.User)))
}

// trust has the system's programs and Chromium, which keeps a list of its own, accept the site's certificate.
func trust(ca []byte) error {
	block, _ := pem.Decode(ca)
	if block == nil {
		return errors.New("the site's CA certificate is not in PEM form")
	}
	policy, err := json.Marshal(struct{ CACertificates [][]byte }{[][]byte{block.Bytes}})
	return errors.Join(err, appendTo(caBundle, slices.Concat([]byte("\n"), ca)), appendTo(caPolicies, policy))
}

func appendTo(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// forward carries each of the listener's connections over the socket to a port of the host.
func forward(ctx context.Context, listener net.Listener, port int) {
	for {
		local, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer local.Close()
			if conn, err := dial(ctx, protocol.Hello{Role: protocol.RoleTunnel, Port: port}); err == nil {
				defer conn.Close()
				conn.Splice(local)
			}
		}()
	}
}
