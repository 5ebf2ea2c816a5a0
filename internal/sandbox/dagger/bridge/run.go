package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/sandbox/dagger/treesync"
	"ralph/internal/sandbox/job"
)

const (
	// checkpoint is how often a running job's edits come to the checkout. A killed
	// `dagger call` takes its containers with it, and they cannot send their last edits then.
	checkpoint = 2 * time.Second
	// stopWait is how long a container that was told to stop has for that, and for sending its edits.
	stopWait = 20 * time.Second
	// overrun is how long past its time limit a container may be silent before the host stops it.
	overrun = time.Minute
)

// A run is one job in one container.
type run struct {
	job     *jobContext
	streams job.Streams
	warn    func(string)
	image   func(description string)
	// checkout is nil for a tool job, which has no files connection either.
	checkout       *treesync.Host
	rescue         treesync.Rescue
	control, files *protocol.Conn
	gateway        *gateway
}

func (r *run) execute(s *session, launch protocol.Launch, order protocol.Order, site Site) (job.Result, error) {
	r.gateway = &gateway{ctx: r.job.ctx, end: r.job.end, site: site, ports: order.Ports, before: r.beforeCall, after: r.afterCall}
	supervisor := newSupervisorConns(r.gateway.serve)
	defer supervisor.close()
	defer s.router.register(launch.Token, supervisor.serve)()
	container, err := s.launch(launch, r.image)
	if err != nil {
		return job.Result{}, err
	}

	// Until the job runs there is nothing to save, so its end is immediate.
	stopWatching := context.AfterFunc(r.job.ctx, supervisor.close)
	slow := time.AfterFunc(slowStart, func() {
		r.warn("waiting for the container of " + launch.Label + "; the first one builds the tool image and copies the project, which takes a few minutes")
	})
	err = r.start(supervisor, container, order)
	slow.Stop()
	if _, taken := errors.AsType[protocol.PortTaken](err); taken {
		// The container is ending. Dagger would show an abort as a failure.
		select {
		case <-container.done:
		case <-r.job.ctx.Done():
		case <-time.After(stopWait):
		}
	}
	stopWatching()
	var result job.Result
	if err == nil {
		supervisor.open()
		result, err = r.follow(supervisor, order.Job.Limits)
	}
	if err != nil {
		err = s.abort(launch, container, err, r.job.explain(nil) != nil)
	}
	return result, r.job.explain(err)
}

// start hands the container its job and its files.
func (r *run) start(supervisor *supervisorConns, container *launched, order protocol.Order) (err error) {
	if r.checkout != nil {
		if err := r.checkout.Prepare(); err != nil {
			return fmt.Errorf("read the checkout: %w", err)
		}
	}
	if r.control, err = supervisor.await(protocol.RoleJob, container); err != nil {
		return err
	}
	if err := r.control.SendOrder(order); err != nil || r.checkout == nil {
		return err
	}
	if r.files, err = supervisor.await(protocol.RoleFiles, container); err != nil {
		return err
	}
	return r.checkout.Open(r.files, &r.rescue)
}

// follow streams the job's output, and returns when its files are on the host.
func (r *run) follow(supervisor *supervisorConns, limits job.Limits) (job.Result, error) {
	// A container that neither stops nor answers is cut off.
	cutOff := func() { time.AfterFunc(stopWait, supervisor.close) }
	defer context.AfterFunc(r.job.parent, cutOff)()
	ended := make(chan struct{})
	var forwarding sync.WaitGroup
	forwarding.Go(func() { r.forwardSignals(ended, cutOff, limits) })
	outcome, err := r.output()
	close(ended)
	forwarding.Wait()
	r.job.cancel()
	r.gateway.close()
	if err != nil {
		return job.Result{}, err
	}
	err = treesync.ReceiveFolder(r.control, r.streams.OutDir)
	if r.checkout != nil {
		err = cmp.Or(r.checkout.Close(r.files, &r.rescue), err)
	}
	_ = r.control.Signal(protocol.KindOK) // all is here, whatever becomes of the container now
	return outcome.Result, cmp.Or(err, outcome.Failure.Err())
}

func (r *run) output() (outcome protocol.Outcome, err error) {
	writers := map[protocol.Kind]io.Writer{protocol.KindStdout: r.streams.Stdout, protocol.KindStderr: r.streams.Stderr}
	for {
		frame, err := r.control.Next()
		switch w, isOutput := writers[frame.Kind]; {
		case err != nil:
			return outcome, err
		case frame.Kind == protocol.KindOutcome:
			err := frame.Decode(&outcome)
			return outcome, err
		case !isOutput:
			return outcome, frame.Unexpected()
		case w != nil:
			if _, err := w.Write(frame.Data); err != nil {
				writers[frame.Kind] = nil
				r.job.end(fmt.Errorf("save the job's output: %w", err))
			}
		}
	}
}

// forwardSignals tells the running job what its caller wants. A signal that is lost shows as a lost connection in output.
func (r *run) forwardSignals(ended <-chan struct{}, cutOff func(), limits job.Limits) {
	finished := r.streams.Finished
	var late, tick <-chan time.Time
	if limits.Timeout > 0 {
		late = time.After(limits.Timeout + overrun)
	}
	if r.checkout != nil {
		tick = time.Tick(checkpoint)
	}
	defer context.AfterFunc(r.job.ctx, func() {
		cutOff()
		_ = r.control.Signal(protocol.KindStop)
	})()
	for {
		select {
		case <-ended:
			return
		case <-finished:
			finished = nil
			_ = r.control.Signal(protocol.KindFinished)
		case <-late:
			r.job.end(errors.New("the container did not stop its job when the time limit was reached"))
		case <-tick:
			r.gateway.idle(func() {
				// Where the container is lost, output says so, and says why.
				if err := r.checkout.Pull(r.files, &r.rescue, false); err != nil && !errors.Is(err, protocol.ErrLost) {
					tick = nil
					r.job.end(err)
				}
			})
		}
	}
}

func (r *run) beforeCall(others bool) error {
	if err := r.checkout.Pull(r.files, &r.rescue, others); err != nil {
		return err
	}
	return r.control.Send(protocol.KindBusy, true)
}

func (r *run) afterCall(others bool) error {
	return errors.Join(r.checkout.Push(r.files), r.control.Send(protocol.KindBusy, others))
}
