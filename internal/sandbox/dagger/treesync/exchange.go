package treesync

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"ralph/internal/git"
	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/work"
)

// Pull brings the container's changes into the checkout. It returns a Paused fault when the checkout
// has changed by another hand, unless it is busy with a command that the job asked for.
func (h *Host) Pull(conn *protocol.Conn, rescue *Rescue, busy bool) error {
	if err := conn.Signal(protocol.KindPull); err != nil {
		return err
	}
	return h.receive(conn, rescue, busy)
}

// Close is the job's last Pull. It also saves what the job stashed, or committed and left behind.
func (h *Host) Close(conn *protocol.Conn, rescue *Rescue) error {
	if err := conn.Signal(protocol.KindLast); err != nil {
		return err
	}
	edits := h.receive(conn, rescue, false)
	if edits != nil && work.KindOf(edits) != work.Paused {
		return edits
	}
	h.agreed = h.tree.manifest()
	err := eachFile(conn, func(name string, patch io.Reader) error { return rescue.save("left-behind", name, patch) })
	if err == nil {
		err = conn.Signal(protocol.KindOK)
	}
	if err == nil {
		err = conn.Expect(protocol.KindOK, nil)
	}
	return errors.Join(edits, err)
}

// receive scans the checkout while the container scans its copy.
func (h *Host) receive(conn *protocol.Conn, rescue *Rescue, busy bool) error {
	changed := h.edited
	if busy {
		changed = h.unpushed
	}
	heads := make(chan git.Head, 1)
	go func() {
		head, _ := h.repo.Head() // a HEAD that cannot be read counts as moved
		heads <- head
	}()
	err := h.scanInto(changed)
	moved := <-heads != h.plan.Head && !busy
	if err != nil {
		return err
	}
	clashed, err := h.tree.receive(conn, policy{
		clashes: func(name string) bool { return moved || h.edited[name] || h.unpushed[name] },
		rescue:  func(name string, content io.Reader) error { return rescue.save("clashed", name, content) },
	})
	if err == nil && len(clashed) > 0 {
		err = h.scanInto(changed)
	}
	switch {
	case err != nil:
		return err
	case moved:
		return work.Faultf(work.Paused, "HEAD moved in %s while a job was running; the checkout was left as it is. Check out %s again and run again", h.repo.Dir, h.plan.Head.Branch)
	case len(h.edited) > 0:
		return &work.Fault{Kind: work.Paused, Edited: slices.Sorted(maps.Keys(h.edited)),
			Err: fmt.Errorf("the checkout was edited while a job was running: %s. Those edits were left as they are; run again when you are done", someOf(h.edited))}
	}
	return nil
}

func (h *Host) scanInto(set map[string]bool) error {
	changed, err := h.tree.scan()
	for _, name := range changed {
		set[name] = true
	}
	return err
}

// Push gives the container what a command on the host has changed for the job.
func (h *Host) Push(conn *protocol.Conn) error {
	err := h.scanInto(h.unpushed)
	if err != nil {
		return err
	}
	changed := slices.Sorted(maps.Keys(h.unpushed))
	clear(h.unpushed)
	before := h.plan.Dependencies
	if h.plan.Head, err = h.repo.Head(); err != nil {
		return err
	}
	if err := h.findDependencies(); err != nil {
		return err
	}
	if len(changed) == 0 && h.plan.Dependencies == before {
		return nil
	}
	err = conn.Send(protocol.KindPush, h.plan)
	if err == nil {
		err = h.tree.send(conn, changed)
	}
	if err == nil && h.plan.Dependencies != before {
		err = h.sendDependencies(conn)
	}
	if err != nil {
		return err
	}
	return conn.Expect(protocol.KindOK, nil)
}
