package cluster

import "errors"

const readOnlyPreview = "the preview is read-only (--read-only or HAWSER_READ_ONLY)"

// ErrReadOnly is returned when a read-only client is asked to write.
var ErrReadOnly = errors.New(readOnlyPreview + ", so nothing is written, even with check_mode: false")

var errNoStream = errors.New(readOnlyPreview + ", so no command is run in a container")

// AsReadOnly returns a client that shares this client's connections but refuses every write, dry run and exec stream.
func (c *Client) AsReadOnly() *Client {
	reader := &Client{Config: c.Config, readOnly: true, transport: c.transport, http: c.http, timeout: c.timeout, warn: c.warn}
	reader.outage.window = c.outage.window
	return reader
}
