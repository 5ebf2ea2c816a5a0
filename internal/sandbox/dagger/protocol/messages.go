package protocol

import (
	"ralph/internal/config"
	"ralph/internal/sandbox/job"
)

// Kind says what a frame holds.
type Kind byte

// Frames of every connection.
const (
	KindHello   Kind = 'H' // Hello
	KindOK      Kind = 'K'
	kindPing    Kind = '~' // never returned by Next
	KindFailure Kind = '!' // Failure
	KindData    Kind = 'd' // a part of a stream
	KindEnd     Kind = '.' // its end
	KindStdout  Kind = '1'
	KindStderr  Kind = '2'
	KindExit    Kind = 'X' // Exit
)

// Frames between the host, the bridge and the module.
const (
	KindCaller  Kind = 'C' // Caller
	KindTicket  Kind = 'T' // Ticket
	KindRequest Kind = 'Q' // Request
	KindLaunch  Kind = 'L' // Launch
	KindAbort   Kind = 'A' // the Token of a Launch
	KindImage   Kind = 'I' // Image
	KindGone    Kind = 'G' // Gone
)

// Frames between the bridge and a job.
const (
	KindOrder    Kind = 'O' // Order, then its stdin as a stream
	KindTaken    Kind = 'P' // PortTaken, which answers an Order in place of KindOK
	KindBusy     Kind = 'B' // whether a ddev call is running
	KindFinished Kind = 'F' // the caller has all it needs
	KindStop     Kind = 'S'
	KindOutcome  Kind = 'R' // Outcome, then the output files
	KindDDEV     Kind = 'D' // DDEV, then its stdin as a stream
)

// Frames that move files.
const (
	KindState Kind = 's'
	KindPlan  Kind = 'p'
	KindEntry Kind = 'e'
	KindDone  Kind = '$'
	KindPull  Kind = '<'
	KindPush  Kind = '>'
	KindLast  Kind = 'l'
)

// Caller is where and how `dagger call` was started.
type Caller struct {
	Dir     string   `json:"dir"`
	Environ []string `json:"environ"`
}

// Ticket lets the module run one command as its caller. It travels as a Dagger
// secret, whose program has no other way to say why it failed.
type Ticket struct {
	Token   string   `json:"token,omitempty"`
	Version string   `json:"version"`
	Failure *Failure `json:"failure,omitempty"`
}

// Request is the command that the module wants run.
type Request struct {
	Args []string `json:"args"`
	// Credentials are NAME=value pairs that win over the caller's environment.
	Credentials []string `json:"credentials,omitempty"`
	// Collect adds --out and a new folder to Args. Its files follow the Exit.
	Collect bool `json:"collect,omitempty"`
}

// Launch asks the module for a container. The job itself, secrets included,
// goes to that container over the socket, and so is never in Dagger's hands.
type Launch struct {
	Token string       `json:"token"`
	Kind  job.Kind     `json:"kind"`
	Label string       `json:"label"`
	Image config.Image `json:"image"`
	// Volume names the cache volume with the checkout's copy. Tool jobs have none.
	Volume string `json:"volume,omitempty"`
	// Hosts are names that must lead to the container's own loopback address.
	Hosts []string `json:"hosts,omitempty"`
}

// Image says what a Launch's container is made from.
type Image struct {
	Token string `json:"token"`
	// Description has the image's digests and its tools' versions, for people to read.
	Description string `json:"description"`
}

// Gone says that a Launch's container has ended, or never started.
type Gone struct {
	Token   string   `json:"token"`
	Failure *Failure `json:"failure,omitempty"`
}

// Exit ends a command or a ddev call.
type Exit struct {
	Code int `json:"code"`
}

// Order is a job as its container gets it. Job.Env holds the secrets too.
type Order struct {
	Job job.Job `json:"job"`
	// Ports are the host's loopback ports that the job may reach, under the same numbers.
	Ports []int `json:"ports,omitempty"`
	// CA is the certificate that the site's is signed with.
	CA []byte `json:"ca,omitempty"`
}

// Outcome is how a job ended.
type Outcome struct {
	Result  job.Result `json:"result"`
	Failure *Failure   `json:"failure,omitempty"`
}

// DDEV is one call of the shim.
type DDEV struct {
	Args []string `json:"args"`
	// Dir is the caller's folder, relative to the checkout.
	Dir string `json:"dir"`
	// Start is the caller's EnvSiteStart.
	Start string `json:"start,omitempty"`
}

// EnvSiteStart names a file in the web container, which the shell of a ddev call reads before its command.
const EnvSiteStart = "RALPH_SITE_START"

// Variables that tell a job's container, and its shim, where they are.
const (
	EnvSocket = "RALPH_JOB_SOCKET"
	EnvToken  = "RALPH_JOB_TOKEN"
	EnvVolume = "RALPH_JOB_VOLUME"
	EnvRoot   = "RALPH_JOB_ROOT"
)

// GuestArg is the first argument that makes an executable the guest program named by the second.
const GuestArg = "ralph-guest"

// The guest's programs.
const (
	GuestContainer = "container" // runs one job in a container, starting as root
	GuestTerminal  = "terminal"  // the same, on the container's terminal
	GuestLocal     = "local"     // the same as a plain process, for use with no engine
	GuestDDEV      = "ddev"      // the shim
	GuestExit      = "exit"      // prints its input and exits with the code given
)

// User is the number of the user and the group that jobs run as in a container.
// It stays clear of 1000, which many images have given away.
const User = 10001
