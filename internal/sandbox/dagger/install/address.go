package install

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// Address is where a bridge listens: a loopback port for the module, and a socket for the jobs.
type Address struct {
	Port   int
	Socket string
}

// addressOf gives each checkout an address of its own, below the ports that the system hands out.
// The socket is in /tmp because its path must be short.
func addressOf(root string) Address {
	sum := sha256.Sum256([]byte(root))
	return Address{
		Port:   20000 + int(binary.BigEndian.Uint32(sum[:])%12000),
		Socket: fmt.Sprintf("/tmp/ralph-%d/%.6x", os.Getuid(), sum[:]),
	}
}

// Flags returns the arguments that tell `dagger call` of the bridge.
func (a Address) Flags(token string) []string {
	return []string{"--bridge=" + a.service(), "--socket=unix://" + a.Socket, "--token=" + token}
}

func (a Address) service() string { return "tcp://127.0.0.1:" + strconv.Itoa(a.Port) }

const envComment = "# For `dagger call`, on this machine alone. Written by `ralph bridge install`."

// EnvLines returns what the project's .env must hold.
func (w Wiring) EnvLines() []string {
	// With a cacheKey Dagger runs the command when the token is read, and not once more before that.
	token := fmt.Sprintf("cmd://%s bridge token --port %d --socket %s?cacheKey=ralph", w.Program, w.Address.Port, w.Address.Socket)
	return []string{
		"RALPH_BRIDGE=" + w.Address.service(),
		"RALPH_SOCKET=unix://" + w.Address.Socket,
		`RALPH_TOKEN="` + token + `"`,
	}
}

var (
	envLine = regexp.MustCompile(`^\s*(export\s+)?RALPH_(BRIDGE|SOCKET|TOKEN)=`)
	envPort = regexp.MustCompile(`(?m)^(?:RALPH_)?BRIDGE=tcp://[^:]+:(\d{1,5})\r?$`)
)

func isOwnEnvLine(line string) bool {
	return envLine.MatchString(line) || strings.HasPrefix(line, envComment)
}

// LineBreak returns the one that ralph's lines get in a .env with this text.
func LineBreak(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// withEnvLines returns the text of a .env with lines in place of ralph's earlier ones, and all else as it was.
func withEnvLines(text string, lines []string) string {
	newline := LineBreak(text)
	block := envComment + newline + strings.Join(lines, newline) + newline
	var out strings.Builder
	for line := range strings.Lines(text) {
		if isOwnEnvLine(line) {
			line, block = block, ""
		}
		out.WriteString(line)
	}
	if block != "" && text != "" && !strings.HasSuffix(text, "\n") {
		out.WriteString(newline)
	}
	return out.String() + block
}
