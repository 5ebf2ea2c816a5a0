// Package protocol owns what the bridge, the module and a job's container say to
// each other: frames of one kind byte, a length and a payload, and the messages in them.
package protocol

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"ralph/internal/work"
)

// MaxFrame bounds one frame. Whatever can be larger travels as a stream of frames.
const MaxFrame = 4 << 20

const chunk = 64 << 10

// ErrLost is in the error of every read or write that found the other side gone.
var ErrLost = errors.New("the connection was lost")

// Frame is one unit on a connection. Its Data is valid until the next read.
type Frame struct {
	Kind Kind
	Data []byte
}

// Decode reads the frame's message into v.
func (f Frame) Decode(v any) error {
	if err := json.Unmarshal(f.Data, v); err != nil {
		return fmt.Errorf("bad message of kind %q: %w", f.Kind, err)
	}
	return nil
}

// Unexpected returns the error for a frame that has no place where it came:
// the other side's own, if the frame carries one.
func (f Frame) Unexpected() error {
	var failure Failure
	if f.Kind == KindFailure && f.Decode(&failure) == nil {
		return failure.Err()
	}
	return fmt.Errorf("unexpected message of kind %q", f.Kind)
}

// Conn carries frames. Any goroutine may write; one at a time may read.
type Conn struct {
	raw net.Conn

	in     *bufio.Reader
	buffer []byte

	mu  sync.Mutex
	out *bufio.Writer
}

// NewConn takes raw over.
func NewConn(raw net.Conn) *Conn {
	return &Conn{raw: raw, in: bufio.NewReaderSize(raw, chunk), out: bufio.NewWriterSize(raw, chunk)}
}

// Close ends the connection, and with it every read and write that waits.
func (c *Conn) Close() error { return c.raw.Close() }

// Queue buffers a frame. It leaves with the next one that is sent.
func (c *Conn) Queue(kind Kind, data []byte) error { return c.write(kind, data, false) }

// Signal sends a frame with no payload.
func (c *Conn) Signal(kind Kind) error { return c.write(kind, nil, true) }

// Send sends a message.
func (c *Conn) Send(kind Kind, message any) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return c.write(kind, data, true)
}

// Fail tells the other side of err, if it still listens.
func (c *Conn) Fail(err error) { _ = c.Send(KindFailure, FailureOf(err)) }

func (c *Conn) write(kind Kind, data []byte, flush bool) error {
	if len(data) > MaxFrame {
		return tooLarge(kind, len(data))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// A bufio.Writer repeats its first error, so the last call's is enough.
	_, _ = c.out.Write(binary.BigEndian.AppendUint32([]byte{byte(kind)}, uint32(len(data))))
	_, err := c.out.Write(data)
	if flush {
		err = c.out.Flush()
	}
	return lost(err)
}

// Next reads one frame.
func (c *Conn) Next() (Frame, error) {
	for {
		if frame, err := c.read(); err != nil || frame.Kind != kindPing {
			return frame, err
		}
	}
}

func (c *Conn) read() (Frame, error) {
	var header [5]byte
	if _, err := io.ReadFull(c.in, header[:]); err != nil {
		return Frame{}, lost(err)
	}
	kind, size := Kind(header[0]), int(binary.BigEndian.Uint32(header[1:]))
	if size > MaxFrame {
		return Frame{}, tooLarge(kind, size)
	}
	if size > len(c.buffer) {
		c.buffer = make([]byte, size)
	}
	_, err := io.ReadFull(c.in, c.buffer[:size])
	return Frame{Kind: kind, Data: c.buffer[:size]}, lost(err)
}

// Expect reads a frame that must be of this kind, and its message into v unless v is nil.
func (c *Conn) Expect(kind Kind, v any) error {
	frame, err := c.Next()
	switch {
	case err != nil:
		return err
	case frame.Kind != kind:
		return frame.Unexpected()
	case v == nil:
		return nil
	}
	return frame.Decode(v)
}

func lost(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w (%w)", ErrLost, err)
}

func tooLarge(kind Kind, size int) error {
	return fmt.Errorf("a message of kind %q has %d bytes, and the limit is %d", kind, size, MaxFrame)
}

// Failure is an error on its way to the other side.
type Failure struct {
	Kind work.FaultKind `json:"kind"`
	Text string         `json:"text"`
}

// FailureOf returns nil for nil.
func FailureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	return &Failure{Kind: work.KindOf(err), Text: err.Error()}
}

// Err returns nil for nil. The other side decides between Usage and Broken
// only: a container must not be able to make the loop wait, or blame the site.
func (f *Failure) Err() error {
	switch {
	case f == nil:
		return nil
	case f.Kind == work.Usage:
		return work.Faultf(work.Usage, "%s", f.Text)
	}
	return work.Faultf(work.Broken, "%s", f.Text)
}
