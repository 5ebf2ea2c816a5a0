package bridge

import (
	"crypto/sha256"
	"sync"

	"ralph/internal/sandbox/dagger/protocol"
)

type handler func(*protocol.Conn, protocol.Hello) error

// A router hands each connection on the jobs' socket to the job whose token it shows.
type router struct{ jobs sync.Map }

// A tokenHash is the key under which a token is kept, so that the time of a look-up tells nothing of the token.
type tokenHash [sha256.Size]byte

func hashOf(token string) tokenHash { return sha256.Sum256([]byte(token)) }

// register makes the token valid until the returned function is called.
func (r *router) register(token string, serve handler) (unregister func()) {
	r.jobs.Store(hashOf(token), serve)
	return func() { r.jobs.Delete(hashOf(token)) }
}

func (r *router) serve(conn *protocol.Conn, hello protocol.Hello) error {
	if serve, known := r.jobs.Load(hashOf(hello.Token)); known {
		return serve.(handler)(conn, hello)
	}
	return errNoJob
}
