package sandbox

import "syscall"

// ChildProcessAttributes returns the attributes for a child process that dies if this process is killed. The child gets its own
// process group, so that Ctrl-C does not reach it and this process can stop it in an orderly way.
func ChildProcessAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
