package protocol

import (
	"io"
	"slices"
)

// SendOrder sends a job. Its input and its files follow as streams, since each may be larger than a frame.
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
	return nil
}

// ReceiveOrder reads what SendOrder sent.
func (c *Conn) ReceiveOrder() (order Order, err error) {
	if err = c.Expect(KindOrder, &order); err == nil {
		order.Job.Stdin, err = io.ReadAll(c.Stream())
	}
	for i := 0; err == nil && i < len(order.Job.Files); i++ {
		order.Job.Files[i].Data, err = io.ReadAll(c.Stream())
	}
	return order, err
}
