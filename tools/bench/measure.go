package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

const measureArgument = "-measure-child"

// sample holds the measurements of one run of a command. Kilobytes is the peak memory of its largest process.
type sample struct {
	Wall, CPU time.Duration
	Kilobytes int64
	Requests  int64
	Code      int
}

// measureChild runs the command in args[1:] and writes its sample to the file args[0]. It runs in a small process of
// its own, because Linux counts a parent's memory toward its child's peak, and the benchmark's process is large.
func measureChild(args []string) int {
	command := exec.Command(args[1], args[2:]...)
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	start := time.Now()
	if err := command.Run(); command.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	s := sample{
		Wall: time.Since(start),
		CPU:  command.ProcessState.UserTime() + command.ProcessState.SystemTime(),
		Code: command.ProcessState.ExitCode(),
	}
	if usage, ok := command.ProcessState.SysUsage().(*syscall.Rusage); ok {
		if s.Kilobytes = usage.Maxrss; runtime.GOOS == "darwin" {
			s.Kilobytes >>= 10
		}
	}
	if encoded, _ := json.Marshal(s); os.WriteFile(args[0], encoded, 0o600) != nil {
		return 1
	}
	return 0
}
