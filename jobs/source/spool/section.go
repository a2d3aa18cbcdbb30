package spool

import (
	"sluice/connectors"
	"sluice/connectors/format"
)

// Section is some of a spool's parts: those of one table, or of a listing of
// keys. All sections share the spool's checkpoint. It implements connectors.Spool.
type Section struct {
	*Spool
	name string
}

// Section returns the section of a name. The spool's own parts are in the one named "".
func (s *Spool) Section(name string) Section { return Section{Spool: s, name: name} }

// Keys returns the section for the listing of keys that goes with this one's records.
func (s Section) Keys() Section { return s.Section(s.name + "/keys") }

func (s Section) Create(name string) (connectors.Part, error) { return s.create(s.name, name) }

// Files returns the section's closed parts, in the order in which they were closed.
func (s Section) Files() []format.File { return s.files(s.name) }
