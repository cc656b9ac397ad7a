package script

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"

	"mvdan.cc/sh/v3/interp"
)

// In a real run, the user's own shell runs the script, with "ENGINE command-shim" inserted before each kubectl, oc and
// helm. That shim process passes its arguments, environment and streams to the engine, which checks the command and
// runs the real program.

// ShimSubcommand is the subcommand that makes the engine's executable act as the shim for a kubectl, oc or helm command.
const ShimSubcommand = "command-shim"

// shimSocket is the inherited file descriptor through which a shim talks to the engine. Other users' processes cannot
// access it.
const shimSocket = 3

type shimRequest struct {
	// These are bytes and not strings, because shell arguments need not be valid UTF-8, which JSON would corrupt.
	Argv, Variables [][]byte
	Dir             []byte
}

// ServeAsShim asks the engine to run a kubectl, oc or helm command on this process's streams, and returns its exit
// code.
func ServeAsShim(argv []string) int {
	const cannotExecute = 126
	code, err := askEngine(argv)
	if err != nil {
		fmt.Fprintln(os.Stderr, "hawser: the task has ended:", err)
		return cannotExecute
	}
	return code
}

func askEngine(argv []string) (code int, err error) {
	own, engines, err := socketPair(syscall.SOCK_STREAM)
	if err != nil {
		return 0, err
	}
	err = syscall.Sendmsg(shimSocket, []byte{0}, syscall.UnixRights(0, 1, 2, int(engines.Fd())), nil, 0)
	dir, _ := os.Getwd() // If the working folder is unknown, the program fails on relative paths, as it would without the shim.
	request := shimRequest{Argv: convert[[]byte](argv), Variables: convert[[]byte](os.Environ()), Dir: []byte(dir)}
	if err = errors.Join(err, engines.Close(), json.NewEncoder(own).Encode(request)); err != nil {
		return 0, err
	}
	err = json.NewDecoder(own).Decode(&code)
	return code, err
}

func convert[To, From string | []byte](words []From) []To {
	converted := make([]To, len(words))
	for i, word := range words {
		converted[i] = To(word)
	}
	return converted
}

func socketPair(kind int) (one, other *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, kind, 0)
	if err != nil {
		return nil, nil, err
	}
	return closeOnExecFile(pair[0]), closeOnExecFile(pair[1]), nil
}

func closeOnExecFile(descriptor int) *os.File {
	syscall.CloseOnExec(descriptor)
	return os.NewFile(uintptr(descriptor), "")
}

// runInShell runs the script in the user's real shell, and serves the requests of its shims until it exits.
func (r *run) runInShell(ctx context.Context, stdout, stderr io.Writer) error {
	engine, err := os.Executable()
	if err != nil {
		return err
	}
	own, shells, err := socketPair(syscall.SOCK_DGRAM)
	if err != nil {
		return err
	}
	defer func() { _ = errors.Join(own.Close(), shells.Close()) }()
	text := r.text
	for _, offset := range slices.Backward(slices.Sorted(slices.Values(r.clusterCalls))) {
		text = text[:offset] + quote(engine) + " " + ShimSubcommand + " " + text[offset:]
	}
	r.shim = engine + " " + ShimSubcommand + " "
	command := exec.CommandContext(ctx, r.shell, "-c", text)
	command.Dir, command.ExtraFiles = r.Dir, []*os.File{shells}
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(r.Stdin), stdout, stderr
	// Cancelling kills the whole process group, because a pipeline's commands would outlive the shell.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	var shims sync.WaitGroup
	shims.Go(func() {
		for streams := receiveStreams(own); streams != nil; {
			serving := streams
			shims.Go(func() { r.serveShim(ctx, serving) })
			streams = receiveStreams(own)
		}
	})
	code, err := wait(command)
	_, _ = shells.Write([]byte{0}) // A message without file descriptors ends the loop that receives shim requests.
	shims.Wait()
	if err != nil || code == 0 {
		return err
	}
	return interp.ExitStatus(code)
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// receiveStreams waits for the next shim, and returns its stdin, stdout, stderr and connection. It returns nil when the
// script has ended.
func receiveStreams(socket *os.File) (streams []*os.File) {
	const count, descriptorSize = 4, 4
	control := make([]byte, syscall.CmsgSpace(count*descriptorSize))
	descriptor := int(socket.Fd())
	// The blocking wait is done before taking ForkLock, because no program can be started while that lock is held.
	for _, _, err := syscall.Recvfrom(descriptor, []byte{0}, syscall.MSG_PEEK); errors.Is(err, syscall.EINTR); {
		_, _, err = syscall.Recvfrom(descriptor, []byte{0}, syscall.MSG_PEEK)
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	_, length, _, _, err := syscall.Recvmsg(descriptor, []byte{0}, control, 0)
	messages, _ := syscall.ParseSocketControlMessage(control[:max(length, 0)])
	if err != nil || len(messages) != 1 {
		return nil
	}
	descriptors, _ := syscall.ParseUnixRights(&messages[0])
	for _, descriptor := range descriptors {
		streams = append(streams, closeOnExecFile(descriptor))
	}
	return streams
}

func (r *run) serveShim(ctx context.Context, streams []*os.File) {
	defer func() {
		for _, stream := range streams {
			_ = stream.Close() // These are duplicates of the shim's descriptors, so errors in closing them do not matter.
		}
	}()
	connection := streams[len(streams)-1]
	var request shimRequest
	if err := json.NewDecoder(connection).Decode(&request); err != nil {
		_ = r.abort(err)
		return
	}
	p := process{dir: string(request.Dir), variables: variablesOf(convert[string](request.Variables))}
	p.stdin, p.stdout, p.stderr = streams[0], streams[1], streams[2]
	output, _ := streams[1].Stat()
	if errs, err := streams[2].Stat(); err == nil && output != nil && os.SameFile(output, errs) {
		p.stderr = p.stdout
	}
	code, err := r.runProgram(ctx, p, convert[string](request.Argv), p.variables["PATH"])
	if r.abort(err) != nil || ctx.Err() != nil {
		// The shim gets no reply and is killed with the shell. If it exited first, the shell would run the next
		// command.
		_, _ = io.Copy(io.Discard, connection)
		return
	}
	_ = json.NewEncoder(connection).Encode(code) // This fails only if the shim has been killed.
}

func variablesOf(environment []string) map[string]string {
	variables := map[string]string{}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	return variables
}
