package journal

import (
	"slices"
	"sync"
)

// Sink keeps a Log's entries beyond the life of its process.
type Sink struct {
	// Begin stores an entry before its write is sent. After an error the write is not sent.
	Begin func(Entry) error
	// Complete stores the Result of an entry. After an error the stored entry stays in doubt.
	Complete func(Entry) error
}

// Log is the entries of one module's run, or of one command. The nil Log keeps nothing. It is safe for concurrent use.
type Log struct {
	Sink *Sink

	mu      sync.Mutex
	entries []Entry
	failure error

	serversMu sync.Mutex // The Sink reads the servers while mu is held.
	servers   []Server
}

// Append adds an entry, and gives it its number.
func (l *Log) Append(e *Entry) error {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	e.Number = len(l.entries)
	if l.Sink != nil {
		if err := l.Sink.Begin(*e); err != nil {
			l.failure = err
			return err
		}
	}
	l.entries = append(l.entries, *e)
	return nil
}

// Complete replaces an entry with its completed self.
func (l *Log) Complete(e Entry) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries[e.Number] = e
	if l.Sink != nil {
		if err := l.Sink.Complete(e); err != nil {
			l.failure = err
		}
	}
}

// Entries returns the entries so far.
func (l *Log) Entries() []Entry {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}

// AddServer notes that the Log's owner reaches a server.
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

// Servers returns the servers so far.
func (l *Log) Servers() []Server {
	l.serversMu.Lock()
	defer l.serversMu.Unlock()
	return slices.Clone(l.servers)
}

// Err returns the Sink's latest failure. A writer may go on after one, so whoever owns the Log asks at the end.
func (l *Log) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

// Fail takes note of a failure to keep the run's record elsewhere than in the Sink.
func (l *Log) Fail(err error) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failure = err
}
