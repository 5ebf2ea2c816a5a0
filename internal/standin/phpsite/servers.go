package phpsite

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
	needs      = "the sample site needs php-cli, php-mysql, phpunit and mariadb-server"
)

// startMariaDB returns the socket of a new server with an empty database "db". It opens no port.
func startMariaDB(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "db") // a test's own folder may be too long for a socket's path
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket, data := filepath.Join(dir, "socket"), filepath.Join(dir, "data")
	args := []string{
		"--no-defaults", "--datadir=" + data, "--tmpdir=" + dir,
		"--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=0",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	if out, err := exec.Command("mariadb-install-db", append(args, "--skip-test-db")...).CombinedOutput(); err != nil {
		t.Fatalf("mariadb-install-db: %v; %s\n%s", err, needs, out)
	}
	must(t, os.Mkdir(filepath.Join(data, "db"), 0o700))
	args = append(args, "--socket="+socket, "--skip-networking", "--skip-grant-tables")
	program, err := exec.LookPath("mariadbd")
	if err != nil {
		program = "/usr/sbin/mariadbd" // not on the PATH of Debian's ordinary users
	}
	serve(t, exec.Command(program, args...), regexp.MustCompile(`(ready for connections)`))
	return socket
}

// startPHP returns the address of a web server for docroot.
func startPHP(t testing.TB, docroot, socket string) string {
	t.Helper()
	cmd := exec.Command("php", "-d", "opcache.enable=0", "-S", "127.0.0.1:0", "-t", docroot)
	cmd.Env = []string{"DB_SOCKET=" + socket}
	return serve(t, cmd, regexp.MustCompile(`http://([\d.:]+)\) started`))
}

// serve starts a server for the length of the test, waits for the line with which
// it says that it is ready, and returns that pattern's first group.
func serve(t testing.TB, cmd *exec.Cmd, ready *regexp.Regexp) string {
	t.Helper()
	log, err := cmd.StderrPipe()
	must(t, err)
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
