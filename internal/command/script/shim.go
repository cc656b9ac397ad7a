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

// In a real run, the user's own shell runs a script. Each kubectl, oc and helm in its text gets this program put before
// it, as the shim. That hands its arguments, variables and streams to the engine, which runs the real program.

// ShimCommand is the argument that makes the engine's program the shim.
const ShimCommand = "command-shim"

// shimSocket is the descriptor that a shim inherits, by which it reaches the engine. No other user's process has it.
const shimSocket = 3

type shimRequest struct {
	// These are bytes, since a shell's words need not be UTF-8.
	Argv, Variables [][]byte
	Dir             []byte
}

// ServeAsShim returns the exit code of the program that the engine has run for it.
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
	dir, _ := os.Getwd() // Without it, the program fails on a relative path, as it would by itself.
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
	return inheritedByNone(pair[0]), inheritedByNone(pair[1]), nil
}

func inheritedByNone(descriptor int) *os.File {
	syscall.CloseOnExec(descriptor)
	return os.NewFile(uintptr(descriptor), "")
}

// runInShell has the user's shell run the script, and serves its shims until it has ended.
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
		text = text[:offset] + quote(engine) + " " + ShimCommand + " " + text[offset:]
	}
	r.shim = engine + " " + ShimCommand + " "
	command := exec.CommandContext(ctx, r.shell, "-c", text)
	command.Dir, command.ExtraFiles = r.Dir, []*os.File{shells}
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(r.Stdin), stdout, stderr
	// The whole group ends, since a pipeline's commands would outlive the shell.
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
	_, _ = shells.Write([]byte{0}) // A message without streams ends the loop.
	shims.Wait()
	if err != nil || code == 0 {
		return err
	}
	return interp.ExitStatus(code)
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// receiveStreams returns a shim's standard input, output and error, and its connection.
func receiveStreams(socket *os.File) (streams []*os.File) {
	const count, descriptorSize = 4, 4
	control := make([]byte, syscall.CmsgSpace(count*descriptorSize))
	descriptor := int(socket.Fd())
	// It waits without the lock first, since no program can be started while that is held.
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
		streams = append(streams, inheritedByNone(descriptor))
	}
	return streams
}

func (r *run) serveShim(ctx context.Context, streams []*os.File) {
	defer func() {
		for _, stream := range streams {
			_ = stream.Close() // The shim has its own.
		}
	}()
	connection := streams[len(streams)-1]
	var request shimRequest
	if err := json.NewDecoder(connection).Decode(&request); err != nil {
		_ = r.giveUp(err)
		return
	}
	p := process{dir: string(request.Dir), variables: variablesOf(convert[string](request.Variables))}
	p.stdin, p.stdout, p.stderr = streams[0], streams[1], streams[2]
	output, _ := streams[1].Stat()
	if errs, err := streams[2].Stat(); err == nil && output != nil && os.SameFile(output, errs) {
		p.stderr = p.stdout
	}
	code, err := r.runProgram(ctx, p, convert[string](request.Argv), p.variables["PATH"])
	if r.giveUp(err) != nil || ctx.Err() != nil {
		_, _ = io.Copy(io.Discard, connection) // The shim is killed with the shell. If it ended first, the shell would go on.
		return
	}
	_ = json.NewEncoder(connection).Encode(code) // The shim has been killed.
}

func variablesOf(environment []string) map[string]string {
	variables := map[string]string{}
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		variables[name] = value
	}
	return variables
}
