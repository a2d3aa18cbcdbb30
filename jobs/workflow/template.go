package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice/connectors"
	"sluice/connectors/file"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs/source/config"
	"sluice/jobs/source/runner"
	"sluice/jobs/workflow/dig"
)

// template is a load config whose variables were filled in after its YAML was
// parsed, so that each fills one value and none can add a key.
type template struct {
	step *dig.Step
	root *dig.Node
	json []byte
	// keys holds each key by its path, such as in.apikey.
	keys    map[string]key
	pending bool
	// concealed has the paths of the options that hold a secret, though they need not.
	concealed []string
}

type key struct {
	node  *dig.Node
	value dig.Value
}

func readTemplate(step *dig.Step, root *dig.Node) *template {
	t := &template{step: step, root: root, keys: map[string]key{}}
	if wrapped := root.Member("config"); wrapped != nil && len(root.Items) == 1 {
		root = wrapped
	}
	t.write(root, "")
	// A config without `in` is that block itself.
	if root.Member("in") == nil {
		for _, member := range root.Items {
			t.keys["in."+member.Key] = t.keys[member.Key]
			delete(t.keys, member.Key)
		}
	}
	return t
}

// write adds a node to the JSON, with a stand-in for each secret.
func (t *template) write(node *dig.Node, path string) {
	t.keys[path] = key{node: node}
	switch {
	case node.Kind == dig.Null || len(t.json) > config.MaxBytes: // which Parse refuses
		t.json = append(t.json, "null"...)
	case node.Kind == dig.Scalar:
		value, err := t.step.Scope.Expand(node)
		t.step.Fail(err)
		t.keys[path], t.pending = key{node, value}, t.pending || value.Pending
		t.text(value.String())
	default:
		brackets := map[dig.Kind]string{dig.List: "[]", dig.Block: "{}"}[node.Kind]
		t.json = append(t.json, brackets[0])
		for i, item := range node.Items {
			if i > 0 {
				t.json = append(t.json, ',')
			}
			if node.Kind == dig.List {
				t.write(item, fmt.Sprintf("%s[%d]", path, i))
				continue
			}
			t.text(item.Key)
			t.json = append(t.json, ':')
			t.write(item, strings.TrimPrefix(path+"."+item.Key, "."))
		}
		t.json = append(t.json, brackets[1])
	}
}

func (t *template) text(text string) {
	quoted, _ := json.Marshal(text) // a string always encodes
	t.json = append(t.json, quoted...)
}

func (t *template) secretNames() (names []string) {
	for _, k := range t.keys {
		names = append(names, k.value.Secrets()...)
	}
	return names
}

// fail notes a config's mistakes at their lines. While a value is pending, only
// those in the keys that are written out are certain.
func (t *template) fail(err error) {
	problems := fault.All(err)
	if len(problems) == 0 {
		t.step.FailAt(t.root, err)
	}
	for _, problem := range problems {
		switch k, written := t.keys[problem.Field]; {
		case !k.value.Pending && slices.Contains(t.concealed, problem.Field):
			t.step.Fail(invalidSecret(k.node, problem.Field))
		case written && !k.value.Pending:
			t.step.FailAt(k.node, problem)
		case !t.pending:
			t.step.FailAt(t.root, problem)
		}
	}
}

// invalidSecret stands in for a problem whose own words may quote the value.
func invalidSecret(node *dig.Node, field string) error {
	return node.Errorf("the secret in %s is not a valid value for it", field)
}

// checkConfig fills in a config's secrets and holds it against its connector.
func (s *session) checkConfig(ctx context.Context, t *template, resumed bool) runner.Checked {
	if t.step.Err() != nil {
		return runner.Checked{}
	}
	c, err := config.Parse(t.json)
	t.fail(err)
	var spec connectors.Spec
	switch connector, err := s.Runner.Connectors.Find(c.In.Type); {
	case err == nil:
		spec = connector.Spec()
		c.In.Type = spec.Type
	case t.keys["in.type"].value.Pending && !t.keys["in.type"].value.Computed():
		return runner.Checked{}
	case c.In.Type != "" && !t.keys["in.type"].value.Pending:
		t.fail(config.Under("in", err))
		return runner.Checked{}
	}
	if node := t.keys["in.td_authentication_id"].node; node != nil && s.authentication(ctx, t.step, node).ID == 0 {
		return runner.Checked{}
	}
	if in := c.In; in.Type == file.LocalType && in.Authentication == "" && in.Options[connectors.Folder] == "" && s.folder.Directory != "" {
		in.Options[connectors.Folder] = s.folder.Directory
	}
	concealed := s.fillSecrets(t, c.In, spec)
	if t.step.Err() != nil {
		return runner.Checked{}
	}
	// An option that is given as the mask is taken from the earlier config, and stays masked.
	earlier := runner.Checked{Config: c, Secrets: s.Box.Seal(concealed)}
	checked, err := s.Runner.Check(ctx, s.actor, c, earlier, resumed)
	t.fail(err)
	return checked
}

// fillSecrets puts secrets into a config's options. One that is no secret option gets the mask, and its text is returned.
func (s *session) fillSecrets(t *template, in config.In, spec connectors.Spec) (concealed option.Values) {
	address := s.address(t, in, spec)
	concealed = option.Values{}
	for _, path := range slices.Sorted(maps.Keys(t.keys)) {
		k := t.keys[path]
		if len(k.value.Secrets()) == 0 {
			continue
		}
		name, isOption := strings.CutPrefix(strings.TrimSuffix(path, "."+config.ContentKey), "in.")
		fields := spec.Authentication.Where(func(f option.Field) bool {
			return f.Name == cmp.Or(spec.Aliases[name], name) && (f.Kind == option.Secret || f.Concealable)
		})
		if !isOption || len(fields) == 0 {
			t.step.Fail(dig.MisplacedSecret(k.node))
			continue
		}
		in.Options[name] = k.value.Reveal(func(secretName string) string {
			revealed, set := s.secretFor(t.step, k.node, secretName, address)
			if !set {
				k.value.Pending, t.pending = true, true
				t.keys[path] = k
				return k.value.String()
			}
			return revealed
		})
		if fields[0].Concealable {
			concealed[name], in.Options[name] = in.Options[name], secret.Mask
			t.concealed = append(t.concealed, path)
		}
	}
	return concealed
}

// address says where a config sends its credentials, or "" if that is pending.
// Data must not choose it.
func (s *session) address(t *template, in config.In, spec connectors.Spec) string {
	pending, options := false, in.Options.With(nil)
	for _, name := range append(addressFields(spec.Authentication), "type", "td_authentication_id") {
		k := t.keys["in."+name]
		pending = pending || k.value.Pending
		if len(k.value.Secrets()) > 0 {
			options[name] = s.hostWords(k.value)
		}
		if k.value.Computed() {
			t.step.Fail(computedAddress(k.node))
		}
	}
	if pending {
		return ""
	}
	return addressOf(in.Type, spec.Authentication, options)
}

func addressFields(fields option.Set) []string {
	return fields.Where(func(f option.Field) bool { return f.Address && f.Kind != option.Secret }).Names()
}

// addressOf words the connector and the address that some options name.
func addressOf(connectorType string, fields option.Set, options option.Values) string {
	words := []string{connectorType}
	for _, name := range addressFields(fields) {
		if options[name] != "" {
			words = append(words, fmt.Sprintf("%s=%q", name, options[name]))
		}
	}
	return strings.Join(words, " ")
}
