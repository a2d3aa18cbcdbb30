package batch

import (
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
)

// group is where in a record a key stands.
type group int

const (
	topLevel group = iota
	identifiersGroup
	attributesGroup
)

var groupNames = [...]string{"record", "identifiers", "attributes"}

// path is a key's full name, used where its short one is taken or unknown.
func (g group) path(key string) string { return groupNames[g] + "." + key }

// column is a field of the flat records.
type column struct {
	name   string
	quoted []byte
	isTime bool
	// filled says that some record gave it a value.
	filled bool
	// takenBy is the number of the last record that had it, and value is its value there.
	takenBy int
	value   jsontext.Value
}

// key is a name in Batch's records, with the column that it asks for.
type key struct {
	column *column
	path   string
	// expected keys stand where Batch is believed to put them, and choose first.
	expected   bool
	identifier bool
	// namesake marks a top-level key that is named as a requested attribute is.
	namesake bool
	// opens is the group that the key's object holds, if it is a group's name.
	opens group
	// wraps marks a key under which a file may have its list of records.
	wraps bool
}

// names maps keys to columns. The choice depends on the source's options and
// never on earlier records, so every run makes the same one.
type names struct {
	// attributes has the column name of each requested attribute.
	attributes map[string]string
	columns    map[string]*column
	// keys remembers each group's keys by their quoted spelling.
	keys [len(groupNames)]map[string]*key
}

func newNames(options option.Values) *names {
	n := &names{attributes: map[string]string{}, columns: map[string]*column{}}
	for g := range n.keys {
		n.keys[g] = map[string]*key{}
	}
	for _, key := range attributeKeys(options) {
		n.attributes[key] = attributeField(key).Name
	}
	for _, field := range shape(options).Fields {
		n.column(field.Name).isTime = field.Type == record.Timestamp
	}
	return n
}

func (n *names) column(name string) *column {
	if n.columns[name] == nil {
		quoted, _ := jsontext.AppendQuote(nil, name) // names have been through unquote, so they are valid
		n.columns[name] = &column{name: name, quoted: quoted}
	}
	return n.columns[name]
}

func (n *names) key(in group, quoted jsontext.Value) (*key, error) {
	if known := n.keys[in][string(quoted)]; known != nil {
		return known, nil
	}
	if len(n.keys[in]) > record.MaxColumns {
		return nil, fault.New(fault.TooLarge, "the records have more than %d different fields", record.MaxColumns)
	}
	found := n.place(in, unquote(quoted))
	n.keys[in][string(quoted)] = found
	return found, nil
}

// typedKey is how Batch's write API spells a date or a link.
var typedKey = regexp.MustCompile(`^(?:date|url)\((.+)\)$`)

func (n *names) place(in group, name string) *key {
	found := &key{path: in.path(name), identifier: in == identifiersGroup}
	bare := typedKey.ReplaceAllString(name, "$1")
	attribute, requested := n.attributes[bare]
	native, isBareNative := n.attributes["$"+bare]
	opens := group(max(slices.Index(groupNames[:], name), 0))
	switch {
	case in != attributesGroup && isIdentifier(name):
		found.column, found.expected, found.identifier = n.column(name), in == identifiersGroup, true
	case in == attributesGroup && requested:
		found.column, found.expected = n.column(attribute), bare == name
	case in == attributesGroup && isBareNative:
		found.column = n.column(native)
	case in == topLevel && requested && opens == topLevel:
		found.column, found.expected, found.namesake = n.column(attribute), bare[0] == '$', true
	case in == topLevel:
		found.column, found.opens, found.wraps = n.column(name), opens, isWrapperName(name)
	default:
		found.column = n.column(found.path)
	}
	return found
}

// unquote returns a JSON string's text, or any other value as it is spelled.
func unquote(value jsontext.Value) string {
	if value.Kind() != '"' {
		return string(value)
	}
	text, _ := jsontext.AppendUnquote(nil, value) // an invalid character becomes U+FFFD
	return string(text)
}
