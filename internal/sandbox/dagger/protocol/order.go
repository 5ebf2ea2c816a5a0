package protocol

import (
	"fmt"
	"io"
	"slices"
)

// PortTaken is one of an Order's ports that is in use in the container. The job has not begun.
type PortTaken int

func (p PortTaken) Error() string {
	return fmt.Sprintf("port %d, which leads to this machine, is in use in the container", int(p))
}

// SendOrder sends a job, and waits until the container is set up for it.
// Its input and its files follow as streams, since each may be larger than a frame.
func (c *Conn) SendOrder(order Order) error {
	streams := [][]byte{order.Job.Stdin}
	order.Job.Stdin, order.Job.Files = nil, slices.Clone(order.Job.Files)
	for i, file := range order.Job.Files {
		streams, order.Job.Files[i].Data = append(streams, file.Data), nil
	}
	if err := c.Send(KindOrder, order); err != nil {
		return err
	}
	for _, data := range streams {
		if _, err := c.Writer(KindData).Write(data); err != nil {
			return err
		}
		if err := c.Signal(KindEnd); err != nil {
			return err
		}
	}
	answer, err := c.Next()
	switch {
	case err != nil || answer.Kind == KindOK:
		return err
	case answer.Kind == KindTaken:
		var port PortTaken
		if err := answer.Decode(&port); err != nil {
			return err
		}
		return port
	}
	return answer.Unexpected()
}

// ReceiveOrder reads what SendOrder sent. The caller owes it an answer.
func (c *Conn) ReceiveOrder() (order Order, err error) {
	if err = c.Expect(KindOrder, &order); err == nil {
		order.Job.Stdin, err = io.ReadAll(c.Stream())
	}
	for i := 0; err == nil && i < len(order.Job.Files); i++ {
		order.Job.Files[i].Data, err = io.ReadAll(c.Stream())
	}
	return order, err
}
