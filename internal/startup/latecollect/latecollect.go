// Package latecollect, when imported, holds off the garbage collector for the first moments of the
// process. Helm's libraries allocate enough as they initialise for several collections, which are
// a quarter of a task with nothing to change. It imports only the standard library, so it runs early.
package latecollect

import (
	"runtime/debug"
	"time"
)

func init() {
	usual := debug.SetGCPercent(-1)
	time.AfterFunc(100*time.Millisecond, func() { debug.SetGCPercent(usual) })
}
