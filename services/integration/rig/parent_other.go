//go:build !linux

package rig

import "os/exec"

// DieWithParent does nothing: only Linux can tie a child's life to its parent's.
func DieWithParent(*exec.Cmd) {}
