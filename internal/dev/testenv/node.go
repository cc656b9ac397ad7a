package testenv

import (
	"bufio"
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

const (
	// NodeName is the name of the real node that NodeCluster adds.
	NodeName = "lab-node"
	// Image is the only image that pods on the node can use. It is busybox, and by default it sleeps until it is
	// stopped.
	Image = "lab.test/busybox:1"

	isolatedVariable = "HAWSER_TEST_ISOLATED"
)

var whyNoNode = "needs testenv.MainWithNode as its TestMain"

func nodeScript(name string) string { return filepath.Join(RepositoryRoot(), "tools", "node", name) }

// MainWithNode replaces Main in a package that uses NodeCluster. If the host can run a node, the test binary restarts
// itself in a new network namespace, so that everything it starts is isolated there.
func MainWithNode(m *testing.M) {
	flag.Parse()
	if os.Getenv(isolatedVariable) != "" {
		whyNoNode = ""
	} else if !testing.Short() {
		whyNoNode = isolate()
	}
	Main(m)
}

// isolate restarts the test binary in a new network namespace. It returns only if that is not possible, with the
// reason.
func isolate() string {
	if reason, err := exec.Command(nodeScript("check")).Output(); err != nil {
		return cmp.Or(strings.TrimSpace(string(reason)), err.Error())
	}
	// Build first, because the build may download modules and the namespace has no network. If the build fails,
	// testenv.HawserBinary reports it later.
	_ = exec.Command("make", "-s", "-C", RepositoryRoot(), "build").Run()
	script := nodeScript("isolate")
	return syscall.Exec(script, append([]string{script}, os.Args...), append(os.Environ(), isolatedVariable+"=1")).Error()
}

// NodeCluster returns the SharedCluster of Newest or Oldest, with a real node of the same Kubernetes version. The node
// has no outside network, no Service addresses and no DNS.
func NodeCluster(t testing.TB, environment string) Cluster {
	t.Helper()
	bin := filepath.Dir(PinnedToolPath(t, environment, "kubelet"))
	if whyNoNode != "" {
		SkipOrFailInCI(t, "a real kubelet %s", whyNoNode)
	}
	c := SharedCluster(t, environment)
	return OncePerPackage(t, "node "+environment, func() (Cluster, error) {
		return c, c.addNode(bin, map[string]string{Newest: "1", Oldest: "2"}[environment])
	})
}

func (c Cluster) addNode(bin, number string) error {
	command := exec.Command(nodeScript("run"), bin, c.Kubeconfig, NodeName, number)
	// In its own session, the script survives if the test binary is killed. It then sees its input close, and cleans
	// up.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Stderr = os.Stderr
	lifeline, err := command.StdinPipe()
	if err != nil {
		return err
	}
	output, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	AtExit(func() {
		_ = lifeline.Close()
		_ = command.Wait()
	})
	logs, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		return fmt.Errorf("tools/node/run ended: %w", err)
	}
	if eventually(func() bool {
		node, _ := c.Client.Get(context.Background(), object.MustBuiltinResource("Node"), "", NodeName)
		return isReady(node) && len(node.List("spec", "taints")) == 0
	}) {
		return nil
	}
	files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(logs), "*"))
	tails, _ := exec.Command("tail", append([]string{"-n", "8"}, files...)...).Output()
	return fmt.Errorf("the node did not become ready:\n%s", tails)
}

// RunPod creates a pod from YAML, and waits until it is ready. If there are args, yaml is a format for fmt.Sprintf.
func (c Cluster) RunPod(t T, namespace, yaml string, args ...any) {
	t.Helper()
	c.Apply(t, namespace, yaml, args...)
	name := YAML(t, yaml, args...).Name()
	Eventually(t, "pod "+name+" to be ready", func() bool { return isReady(c.Get(t, "Pod", namespace, name)) })
}

func isReady(o object.Object) bool {
	for _, condition := range o.MapsAt("status", "conditions") {
		if condition.String("type") == "Ready" {
			return condition.String("status") == "True"
		}
	}
	return false
}

// Eventually polls until done returns true, and fails the test after two minutes. Use it to wait for a controller or
// the kubelet.
func Eventually(t T, what string, done func() bool) {
	t.Helper()
	if !eventually(done) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func eventually(done func() bool) bool {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}
