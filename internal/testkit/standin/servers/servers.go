// Package servers starts a real MariaDB and PHP's own web server for the length of a test.
package servers

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const (
	startLimit = 5 * time.Minute
	needs      = "this test needs PHP and MariaDB, which `make tools` installs"
	// account is the one that DDEV gives a site.
	account = "CREATE DATABASE db;\nCREATE USER db IDENTIFIED BY 'db';\nGRANT ALL ON db.* TO db;\n"
)

// MariaDB returns the socket of a new server with an empty database "db". On the socket, root needs no password.
// If ip is not empty, the server also listens on its port 3306, for the user db with the password db.
func MariaDB(t testing.TB, ip string) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "db") // a test's own folder may be too long for a socket's path
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket, firstSQL := filepath.Join(dir, "socket"), filepath.Join(dir, "first.sql")
	Must(t, os.WriteFile(firstSQL, []byte(account), 0o600))
	args := []string{
		"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir, "--skip-name-resolve",
		"--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=0",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	install := exec.Command("mariadb-install-db", append(args, "--skip-test-db", "--auth-root-authentication-method=normal")...)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("mariadb-install-db: %v; %s\n%s", err, needs, out)
	}
	network := "--skip-networking"
	if ip != "" {
		network = "--bind-address=" + ip
	}
	args = append(args, "--socket="+socket, "--init-file="+firstSQL, network, "--debug-no-sync", "--transaction-isolation=READ-COMMITTED")
	program, err := exec.LookPath("mariadbd")
	if err != nil {
		program = "/usr/sbin/mariadbd" // not on the PATH of Debian's ordinary users
	}
	serve(t, exec.Command(program, args...), regexp.MustCompile(`(ready for connections)`))
	return socket
}

// PHP serves docroot at listen, whose port may be 0, and returns the address. args may name a router script.
func PHP(t testing.TB, docroot, listen string, environ []string, args ...string) string {
	t.Helper()
	cmd := exec.Command("php", append([]string{"-d", "opcache.enable=0", "-S", listen}, args...)...)
	cmd.Dir, cmd.Env = docroot, environ
	return serve(t, cmd, regexp.MustCompile(`http://([\d.:]+)\) started`))
}

// serve starts a server for the length of the test, waits for the line with which
// it says that it is ready, and returns that pattern's first group.
func serve(t testing.TB, cmd *exec.Cmd, ready *regexp.Regexp) string {
	t.Helper()
	log, err := cmd.StderrPipe()
	Must(t, err)
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; %s", err, needs)
	}
	end := func() { _ = cmd.Process.Kill() } // it may have ended by itself
	t.Cleanup(func() {
		end()
		_ = cmd.Wait() // reports the kill
	})
	defer time.AfterFunc(startLimit, end).Stop()
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if match := ready.FindStringSubmatch(lines.Text()); match != nil {
			go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the server
			return match[1]
		}
		said.WriteString(lines.Text() + "\n")
	}
	t.Fatalf("%s did not start:\n%s", cmd.Path, &said)
	return ""
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
