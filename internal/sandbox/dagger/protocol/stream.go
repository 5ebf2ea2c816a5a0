package protocol

import (
	"io"
	"net"
	"slices"
)

// Writer returns a writer whose bytes leave at once, in frames of this kind.
func (c *Conn) Writer(kind Kind) io.Writer { return frameWriter{c, kind, true} }

type frameWriter struct {
	conn  *Conn
	kind  Kind
	flush bool
}

func (w frameWriter) Write(p []byte) (int, error) {
	for part := range slices.Chunk(p, chunk) {
		if err := w.conn.write(w.kind, part, w.flush); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// QueueStream buffers all that fill writes as one stream, of any length.
func (c *Conn) QueueStream(fill func(io.Writer) error) error {
	if err := fill(frameWriter{c, KindData, false}); err != nil {
		return err
	}
	return c.Queue(KindEnd, nil)
}

// Stream returns a reader of the stream that comes next. It must be read to its end.
func (c *Conn) Stream() io.Reader { return &streamReader{conn: c} }

type streamReader struct {
	conn *Conn
	rest []byte
	err  error
}

func (r *streamReader) fill() {
	for len(r.rest) == 0 && r.err == nil {
		switch frame, err := r.conn.Next(); {
		case err != nil:
			r.err = err
		case frame.Kind == KindData:
			r.rest = frame.Data
		case frame.Kind == KindEnd:
			r.err = io.EOF
		default:
			r.err = frame.Unexpected()
		}
	}
}

func (r *streamReader) Read(p []byte) (int, error) {
	if r.fill(); r.err != nil {
		return 0, r.err
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// WriteTo spares io.Copy a buffer for each of many small files.
func (r *streamReader) WriteTo(w io.Writer) (total int64, err error) {
	for r.fill(); r.err == nil; r.fill() {
		n, err := w.Write(r.rest)
		if total, r.rest = total+int64(n), nil; err != nil {
			return total, err
		}
	}
	if r.err == io.EOF { //nolint:errorlint // a lost connection wraps io.EOF, and is not the stream's end
		return total, nil
	}
	return total, r.err
}

// Splice joins the connection to a plain one, until both directions have ended or
// one has failed, and closes the plain one. Each direction is a stream, so that its end arrives.
func (c *Conn) Splice(other net.Conn) {
	defer other.Close()
	done := make(chan error, 2)
	go func() {
		_, _ = io.Copy(c.Writer(KindData), other) // a reset is an end too
		done <- c.Signal(KindEnd)
	}()
	go func() {
		_, err := io.Copy(other, c.Stream())
		if tcp, ok := other.(*net.TCPConn); ok && err == nil {
			err = tcp.CloseWrite()
		} else {
			_ = other.Close()
		}
		done <- err
	}()
	if <-done == nil {
		<-done
	}
}

// Relay writes out a command's output until it ends, and returns its exit code. Frames of any other kind go to other.
func (c *Conn) Relay(stdout, stderr io.Writer, other func(Frame) error) (int, error) {
	for {
		frame, err := c.Next()
		switch {
		case err != nil:
		case frame.Kind == KindStdout:
			_, err = stdout.Write(frame.Data)
		case frame.Kind == KindStderr:
			_, err = stderr.Write(frame.Data)
		case frame.Kind == KindExit:
			var exit Exit
			err := frame.Decode(&exit)
			return exit.Code, err
		default:
			err = other(frame)
		}
		if err != nil {
			return 0, err
		}
	}
}
