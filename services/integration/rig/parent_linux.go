package rig

import (
	"os/exec"
	"syscall"
)

// DieWithParent keeps a test that is killed, or that times out, from leaving cmd running.
func DieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
