// Package latecollect, when imported, delays the first garbage collection until the heap reaches 64 MB, which most
// tasks never do. It imports only the standard library, so that it is initialised before the libraries that allocate
// memory at startup.
package latecollect

import (
	"runtime"
	"runtime/debug"
)

func init() {
	usual := debug.SetGCPercent(1600) // 1600% of Go's minimum heap goal of 4 MB is 64 MB.
	runtime.AddCleanup(new([64]byte), func(int) { debug.SetGCPercent(usual) }, 0)
}
