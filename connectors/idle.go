package connectors

import "sync"

// Idle keeps connections open between the fetches of one run of many tables, which
// all have the same authentication. Signing in costs more than reading a small table.
// A nil Idle keeps none.
type Idle struct {
	mu     sync.Mutex
	kept   map[string][]Connection
	closed bool
}

// Connection is whatever a connector keeps open.
type Connection interface{ Close() }

// Take returns a connection that was kept under a key, or nil. It may have been lost meanwhile.
func (i *Idle) Take(key string) Connection {
	if i == nil {
		return nil
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	kept := i.kept[key]
	if len(kept) == 0 {
		return nil
	}
	i.kept[key] = kept[:len(kept)-1]
	return kept[len(kept)-1]
}

// Keep holds a connection for a later fetch, or closes it if there will be none.
func (i *Idle) Keep(key string, connection Connection) {
	if i == nil {
		connection.Close()
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.closed {
		connection.Close()
		return
	}
	if i.kept == nil {
		i.kept = map[string][]Connection{}
	}
	i.kept[key] = append(i.kept[key], connection)
}

// Close closes the connections that are kept, and any that come later.
func (i *Idle) Close() {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, kept := range i.kept {
		for _, connection := range kept {
			connection.Close()
		}
	}
	i.kept, i.closed = nil, true
}
