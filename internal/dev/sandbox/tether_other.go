//go:build !linux

package sandbox

import "syscall"

// Tethered returns the attributes for a child process in its own process group, so that Ctrl-C does not reach it and
// this process can stop it in an orderly way.
func Tethered() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
