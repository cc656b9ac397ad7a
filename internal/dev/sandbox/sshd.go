package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"time"
)

// rootPreamble prepares to run sshd as root, which requires an sshd user and the folder /var/empty. It creates both in
// a private mount namespace, so that the machine itself is not changed.
const rootPreamble = `set -e
{ grep -v '^sshd:' /etc/passwd; echo 'sshd:x:65534:65534::/var/empty:/bin/false'; } >passwd
mount --bind passwd /etc/passwd
if [ ! -d /var/empty ]; then
  mkdir var; mount -t tmpfs -o mode=755 tmpfs var; mkdir var/empty
  for entry in /var/*; do
    if [ -L "$entry" ]; then cp -P "$entry" var; elif [ -d "$entry" ]; then mkdir ".$entry"; mount --rbind "$entry" ".$entry"; fi
  done
  mount --rbind var /var
fi
exec "$@"`

// SSHD is a real OpenSSH server on loopback, which lets the current user log in with a generated key.
type SSHD struct {
	Dir  string
	Home string // the HOME of its sessions, unless StartSSHD was given a HOME
	// HostVars are the Ansible inventory variables for connecting to this server. They bypass the user's own SSH
	// configuration.
	HostVars map[string]string

	process *process
}

// StartSSHD starts the sshd in the folder bin. Its sessions get the variables in env, each written as NAME=value. The
// caller must call Stop unless there is an error.
func StartSSHD(ctx context.Context, bin string, env ...string) (*SSHD, error) {
	dir, err := os.MkdirTemp("", "hawser-sshd-")
	if err != nil {
		return nil, err
	}
	s := &SSHD{Dir: dir, Home: filepath.Join(dir, "home")}
	if bin, err = filepath.Abs(bin); err == nil {
		err = s.start(ctx, bin, append(env, "HOME="+s.Home))
	}
	if err != nil {
		s.Stop()
		return nil, fmt.Errorf("cannot start sshd from %s: %w", bin, err)
	}
	return s, nil
}

func (s *SSHD) start(ctx context.Context, bin string, env []string) error {
	ports, err := FreePorts(1)
	if err != nil {
		return err
	}
	me, err := user.Current()
	if err != nil {
		return err
	}
	key := filepath.Join(s.Dir, "key")
	config := filepath.Join(s.Dir, "config")
	address := "127.0.0.1:" + ports[0]
	keygen := exec.Command(filepath.Join(bin, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key)
	if output, err := keygen.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	settings := fmt.Sprintf("ListenAddress %s\nHostKey %q\nAuthorizedKeysFile %q\nAuthenticationMethods publickey\n"+
		"StrictModes no\nPidFile none\nPermitUserRC no\nPerSourcePenalties no\n"+
		"MaxStartups 100\nMaxSessions 100\nSubsystem sftp internal-sftp\nSetEnv \"%s\"\n",
		address, key, key+".pub", strings.Join(env, `" "`))
	if err := errors.Join(os.WriteFile(config, []byte(settings), 0o600), os.Mkdir(s.Home, 0o755)); err != nil {
		return err
	}
	s.HostVars = map[string]string{
		"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": ports[0], "ansible_user": me.Username,
		"ansible_ssh_private_key_file": key,
		"ansible_remote_tmp":           filepath.Join(s.Home, ".ansible", "tmp"),
		"ansible_control_path_dir":     s.Dir,
		"ansible_ssh_executable":       filepath.Join(bin, "ssh"),
		"ansible_sftp_executable":      filepath.Join(bin, "sftp"),
		"ansible_scp_executable":       filepath.Join(bin, "scp"),
		"ansible_ssh_args": "-F /dev/null -o ControlMaster=auto -o ControlPersist=3s -o IdentitiesOnly=yes " +
			"-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR",
	}
	p := &process{path: filepath.Join(bin, "sshd"), dir: s.Dir, args: []string{"-D", "-e", "-f", config}}
	if os.Getuid() == 0 {
		isolate := []string{"--mount", "--propagation", "private", "env", "PATH=/usr/bin:/bin", "sh", "-c", rootPreamble, "sh", p.path}
		p.args = append(isolate, p.args...)
		p.path = "unshare"
	}
	if err := p.start(); err != nil {
		return err
	}
	s.process = p
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			return connection.Close()
		} else if err := p.exitError(); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// Stop ends the server and removes its files. A client's ControlMaster connection exits by itself a few seconds later.
func (s *SSHD) Stop() {
	if s.process != nil {
		s.process.kill()
	}
	_ = os.RemoveAll(s.Dir)
}
