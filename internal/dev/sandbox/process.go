package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// process is a running server, such as etcd. It writes its log to a file in the sandbox's folder.
type process struct {
	path, dir string
	args      []string
	command   *exec.Cmd
	ended     chan struct{}
}

func (c *ControlPlane) launch(bin, name string, args ...string) (*process, error) {
	path, err := filepath.Abs(filepath.Join(bin, name))
	if err != nil {
		return nil, err
	}
	p := &process{path: path, dir: c.Dir, args: args}
	if err := p.start(); err != nil {
		return nil, err
	}
	c.processes = append(c.processes, p)
	return p, nil
}

func (p *process) log() string { return filepath.Join(p.dir, filepath.Base(p.path)+".log") }

func (p *process) start() error {
	log, err := os.Create(p.log())
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	command := exec.Command(p.path, p.args...)
	ended := make(chan struct{})
	command.Dir = p.dir
	command.Stdout = log
	command.Stderr = log
	// .ci/run sets GOGC to tune the servers' garbage collection.
	command.Env = []string{"HOME=" + p.dir, "GOGC=" + os.Getenv("GOGC")}
	command.SysProcAttr = ChildProcessAttributes()
	if err := command.Start(); err != nil {
		return err
	}
	p.command = command
	p.ended = ended
	go func() {
		_ = command.Wait() // If the server exits early, the failure method reports that with its log.
		close(ended)
	}()
	return nil
}

// exitError returns an error with the end of the server's log if the server has exited.
func (p *process) exitError() error {
	select {
	case <-p.ended:
		log, _ := os.ReadFile(p.log())
		return fmt.Errorf("%s ended; its log ends with:\n%s", filepath.Base(p.path), log[max(0, len(log)-2000):])
	default:
		return nil
	}
}

func (p *process) kill() {
	_ = p.command.Process.Kill()
	<-p.ended
}
