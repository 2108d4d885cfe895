//go:build !unix

package live

const (
	canPause = false
	killName = "terminated"
)

func (*child) setStopped(bool) error { return ErrNotForReal }
