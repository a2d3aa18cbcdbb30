package filter

import (
	"bytes"
	"encoding/json"

	"go.yaml.in/yaml/v3"
)

// Columns is the columns key, which two filters spell differently: rename as a
// map from old name to new, column as a list.
type Columns struct {
	Renames map[string]string
	List    []Column
}

func (c Columns) spelled() any {
	if c.List != nil {
		return c.List
	}
	return c.Renames
}

func (c Columns) MarshalYAML() (any, error)    { return c.spelled(), nil }
func (c Columns) MarshalJSON() ([]byte, error) { return json.Marshal(c.spelled()) }

func (c *Columns) UnmarshalJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte("[")) {
		return json.Unmarshal(text, &c.List)
	}
	return json.Unmarshal(text, &c.Renames)
}

func (c *Columns) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode {
		return node.Decode(&c.Renames)
	}
	// Only a Decoder refuses unknown keys.
	text, err := yaml.Marshal(node)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	return decoder.Decode(&c.List)
}
