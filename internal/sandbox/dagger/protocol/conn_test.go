package protocol

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"ralph/internal/work"
)

type buffered struct {
	net.Conn
	data *bytes.Buffer
}

func (b buffered) Read(p []byte) (int, error)  { return b.data.Read(p) }
func (b buffered) Write(p []byte) (int, error) { return b.data.Write(p) }

func over(data *bytes.Buffer) *Conn { return NewConn(buffered{data: data}) }

func TestStreamsOfAnyLengthArriveWholeOrFail(t *testing.T) {
	t.Parallel()
	random := rand.NewChaCha8([32]byte{1})
	for _, size := range []int{0, 1, chunk, chunk + 1, MaxFrame + 1} {
		want, sent := make([]byte, size), new(bytes.Buffer)
		_, _ = random.Read(want)
		conn := over(sent)
		err := errors.Join(conn.QueueStream(func(w io.Writer) error {
			_, err := w.Write(want)
			return err
		}), conn.Signal(KindOK))
		whole := bytes.Clone(sent.Bytes())
		got, readErr := io.ReadAll(conn.Stream())
		if err = errors.Join(err, readErr, conn.Expect(KindOK, nil)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d bytes: got %d, %v", size, len(got), err)
		}
		// Without its last two frames a dump must not pass for complete.
		if _, err := io.Copy(&strings.Builder{}, over(bytes.NewBuffer(whole[:len(whole)-10])).Stream()); !errors.Is(err, ErrLost) {
			t.Errorf("%d bytes, cut off: %v", size, err)
		}
	}
}

func TestAnOversizedFrameIsRefusedOnBothSides(t *testing.T) {
	t.Parallel()
	_, readErr := over(bytes.NewBufferString("O\xff\xff\xff\xff")).Next()
	for _, err := range []error{readErr, over(new(bytes.Buffer)).Queue(KindOrder, make([]byte, MaxFrame+1))} {
		if err == nil || !strings.Contains(err.Error(), "the limit is") {
			t.Errorf("got %v", err)
		}
	}
}

// FuzzMessages reads bytes as every message there is.
func FuzzMessages(f *testing.F) {
	for kind, message := range map[Kind]any{
		KindHello: Hello{Role: RoleTunnel, Port: 443}, KindOrder: Order{CA: []byte("ca")}, KindDDEV: DDEV{Args: []string{"exec"}},
		KindOutcome: Outcome{Failure: &Failure{Kind: work.Limit}}, KindFailure: Failure{Kind: work.Tampered, Text: "%s"}, KindData: "data",
	} {
		var seed bytes.Buffer
		_ = over(&seed).Send(kind, message)
		f.Add(seed.Bytes())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		streamed, _ := io.Copy(&strings.Builder{}, over(bytes.NewBuffer(data)).Stream())
		if streamed > int64(len(data)) {
			t.Errorf("%d bytes came out of %d", streamed, len(data))
		}
		var again bytes.Buffer
		in, out := over(bytes.NewBuffer(data)), over(&again)
		for frame, err := in.read(); err == nil; frame, err = in.read() {
			var outcome Outcome
			for _, message := range []any{&outcome, new(Hello), new(Caller), new(Ticket), new(Request), new(Launch), new(Gone), new(Order), new(DDEV)} {
				_ = frame.Decode(message)
			}
			for _, err := range []error{frame.Unexpected(), outcome.Failure.Err()} {
				if kind := work.KindOf(err); err != nil && kind != work.Broken && kind != work.Usage {
					t.Errorf("the other side chose the fault %q", kind)
				}
			}
			_ = out.write(frame.Kind, frame.Data, true)
		}
		if !bytes.HasPrefix(data, again.Bytes()) {
			t.Errorf("the frames of %q were written as %q", data, again.Bytes())
		}
	})
}
