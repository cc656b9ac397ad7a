// Package browser drives headless Chromium through chromedriver, for the tests and the benchmark of the HTML report.
package browser

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/hawser-k8s/hawser/internal/cluster"
	"github.com/hawser-k8s/hawser/internal/dev/sandbox"
	"github.com/hawser-k8s/hawser/internal/model/object"
)

// Browser is a window of headless Chromium.
type Browser struct {
	driver  *exec.Cmd
	address string
}

// Start opens a browser. It needs chromium and chromedriver on PATH. The caller must call Stop unless there is an
// error.
func Start(ctx context.Context) (*Browser, error) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		return nil, err
	}
	ports, err := sandbox.FreePorts(1)
	if err != nil {
		return nil, err
	}
	b := &Browser{driver: exec.Command("chromedriver", "--port="+ports[0]), address: "http://127.0.0.1:" + ports[0]}
	if err := b.driver.Start(); err != nil {
		return nil, err
	}
	for _, err := b.call(http.MethodGet, "/status", nil); err != nil && cluster.Sleep(ctx, 50*time.Millisecond); {
		_, err = b.call(http.MethodGet, "/status", nil)
	}
	// Host names do not resolve, so the browser's background traffic cannot leave the machine.
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update",
		"--disable-dev-shm-usage", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	wish := object.Object{}
	wish.Set(map[string]any{"binary": chromium, "args": args}, "capabilities", "alwaysMatch", "goog:chromeOptions")
	answer, err := b.call(http.MethodPost, "/session", wish)
	if err != nil {
		b.Stop()
		return nil, err
	}
	b.address += "/session/" + answer.String("value", "sessionId")
	return b, nil
}

// Stop ends the browser and its driver.
func (b *Browser) Stop() {
	_, _ = b.call(http.MethodDelete, "", nil)
	_ = b.driver.Process.Kill()
	_ = b.driver.Wait()
}

func (b *Browser) call(method, path string, body any) (object.Object, error) {
	var content []byte
	if body != nil {
		content, _ = json.Marshal(body) // Plain data cannot fail to encode.
	}
	request, err := http.NewRequest(method, b.address+path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if content, err = io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %w: %.500s", path, cmp.Or(err, errors.New(response.Status)), content)
	}
	return object.Decode(content)
}

// Do sends a command of the WebDriver protocol, and returns its value.
func (b *Browser) Do(path string, body map[string]any) (any, error) {
	answer, err := b.call(http.MethodPost, path, body)
	return answer["value"], err
}

// Open loads a URL, and returns when the page has loaded.
func (b *Browser) Open(address string) error {
	_, err := b.Do("/url", map[string]any{"url": address})
	return err
}

// Evaluate returns the value of a JavaScript expression. If the value is a promise, it waits for the result.
func (b *Browser) Evaluate(expression string) (any, error) {
	return b.Do("/execute/sync", map[string]any{"script": "return " + expression, "args": []any{}})
}

// DevTools sends a command of the Chrome DevTools Protocol.
func (b *Browser) DevTools(command string, parameters map[string]any) (any, error) {
	return b.Do("/goog/cdp/execute", map[string]any{"cmd": command, "params": parameters})
}

// The WebDriver codes of special keys, for use with Type.
const (
	Backspace = "\ue003"
	Tab       = "\ue004"
	Enter     = "\ue007"
)

// Type presses keys in the element that has the focus.
func (b *Browser) Type(keys string) error {
	var actions []any
	for _, key := range keys {
		actions = append(actions, map[string]any{"type": "keyDown", "value": string(key)},
			map[string]any{"type": "keyUp", "value": string(key)})
	}
	_, err := b.Do("/actions", map[string]any{"actions": []any{map[string]any{"type": "key", "id": "keyboard", "actions": actions}}})
	return err
}

// Click scrolls to the element that a JavaScript expression returns, and clicks it with the mouse. It fails if another
// element covers it.
func (b *Browser) Click(expression string) error {
	const elementKey = "element-6066-11e4-a52e-4f735466cecf" // The WebDriver standard defines this key.
	found, err := b.Evaluate(expression)
	if err != nil {
		return err
	}
	element, _ := found.(map[string]any)
	id, isElement := element[elementKey].(string)
	if !isElement {
		return fmt.Errorf("%s is %v, not an element", expression, found)
	}
	_, err = b.Do("/element/"+id+"/click", map[string]any{})
	return err
}
