package journal

import (
	"slices"
	"sync"
)

// SaveCallbacks has the callbacks that save a Log's entries, so that they survive the process.
type SaveCallbacks struct {
	// Begin saves an entry before its write is sent. If it returns an error, the write is not sent.
	Begin func(Entry) error
	// Complete saves the Result of an entry. If it returns an error, the saved entry keeps the outcome InDoubt.
	Complete func(Entry) error
}

// Log collects the writes of one module invocation or one hawser command. A nil Log discards them. It is safe for
// concurrent use.
type Log struct {
	SaveCallbacks *SaveCallbacks

	mu      sync.Mutex
	entries []Entry
	failure error

	serversMu sync.Mutex // a separate lock, because SaveCallbacks call Servers while mu is held
	servers   []Server
}

// Append adds an entry to the log, saves it through SaveCallbacks, and sets its Number.
func (l *Log) Append(e *Entry) error {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	e.Number = len(l.entries)
	if l.SaveCallbacks != nil {
		if err := l.SaveCallbacks.Begin(*e); err != nil {
			l.failure = err
			return err
		}
	}
	l.entries = append(l.entries, *e)
	return nil
}

// UpdateEntry updates an appended entry with the result of its write.
func (l *Log) UpdateEntry(e Entry) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries[e.Number] = e
	if l.SaveCallbacks != nil {
		if err := l.SaveCallbacks.Complete(e); err != nil {
			l.failure = err
		}
	}
}

// Entries returns a copy of the entries that have been appended.
func (l *Log) Entries() []Entry {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}

// AddServer records that the task has connected to an API server.
func (l *Log) AddServer(server Server) {
	if l == nil {
		return
	}
	l.serversMu.Lock()
	defer l.serversMu.Unlock()
	if !slices.Contains(l.servers, server) {
		l.servers = append(l.servers, server)
	}
}

// Servers returns the API servers that the task has connected to.
func (l *Log) Servers() []Server {
	l.serversMu.Lock()
	defer l.serversMu.Unlock()
	return slices.Clone(l.servers)
}

// Err returns the latest error in saving the journal. Some writes continue after such an error, so the task must check
// Err when it ends.
func (l *Log) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

// RecordSaveError records an error in saving other state of the run, so that [Log.Err] returns it.
func (l *Log) RecordSaveError(err error) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failure = err
}
