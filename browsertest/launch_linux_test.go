package browsertest

import "syscall"

func init() { dieWithTheTests = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
