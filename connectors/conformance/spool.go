package conformance

import (
	"bytes"
	"encoding/json"
	"os"

	"sluice/connectors"
)

// Spool is connectors.Spool in memory.
type Spool struct {
	parts []*part
	// state and kept are the last checkpoint and the number of parts in it.
	state []byte
	kept  int
}

func (s *Spool) Create(name string) (connectors.Part, error) {
	return &part{spool: s, name: name}, nil
}

func (s *Spool) Checkpoint(state any) error {
	encoded, err := json.Marshal(state)
	if err == nil {
		s.state, s.kept = encoded, len(s.parts)
	}
	return err
}

func (s *Spool) Resume(state any) (bool, error) {
	if s.state == nil {
		return false, nil
	}
	return true, json.Unmarshal(s.state, state)
}

func (s *Spool) Clear() error {
	*s = Spool{}
	return nil
}

// rewind drops what a failed attempt wrote after its last checkpoint.
func (s *Spool) rewind() { s.parts = s.parts[:s.kept] }

// section is the parts of one table, or of its keys, in a spool that others share.
type section struct {
	*Spool
	name string
}

// keysSection follows the name of a table's section in that of its keys.
const keysSection = "/keys"

func (s section) Create(name string) (connectors.Part, error) {
	return &part{spool: s.Spool, section: s.name, name: name}, nil
}

type part struct {
	spool   *Spool
	section string
	name    string
	content bytes.Buffer
	ended   bool
}

func (p *part) Write(data []byte) (int, error) {
	if p.ended {
		return 0, os.ErrClosed
	}
	return p.content.Write(data)
}

func (p *part) Close() error {
	if p.ended {
		return os.ErrClosed
	}
	p.ended = true
	p.spool.parts = append(p.spool.parts, p)
	return nil
}

func (p *part) Discard() { p.ended = true }
