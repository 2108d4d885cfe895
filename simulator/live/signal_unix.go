//go:build unix

package live

import "syscall"

const (
	canPause = true
	killName = "SIGKILL"
)

// setStopped stops the process, or lets it go on.
func (c *child) setStopped(stopped bool) error {
	if c.stopped = stopped; stopped {
		return c.cmd.Process.Signal(syscall.SIGSTOP)
	}
	return c.cmd.Process.Signal(syscall.SIGCONT)
}
