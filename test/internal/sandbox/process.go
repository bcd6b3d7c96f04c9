package sandbox

import (
	"fmt"
	"os"
	"os/exec"
)

// Process is a program running in a sandbox.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// Start runs program with this process's environment. Its output goes to Log.
func (s *Sandbox) Start(name, program string, args ...string) (*Process, error) {
	path, log, err := s.Launcher(name, program)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	defer log.Close()

	p := &Process{cmd: command(path, args...), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	go func() {
		p.err = p.cmd.Wait()
		s.Forget(name)
		close(p.done)
	}()
	return p, nil
}

// PID returns the process's ID.
func (p *Process) PID() int {
	return p.cmd.Process.Pid
}

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) error {
	return p.cmd.Process.Signal(signal)
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} {
	return p.done
}

// Wait waits for the process to end, and returns an error unless it exited 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}
