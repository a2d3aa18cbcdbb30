package setup

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow"
	"sluice/jobs/workflow/dig"
)

const workflowsFolder = "workflows"

// These start the keys of a project's secrets. Its variables are among them, since any may be a password.
const (
	paramPrefix  = "param "
	secretPrefix = "secret "
)

// projectFile goes with the folder of the same name, which has the workflows.
type projectFile struct {
	Name    string        `yaml:"name" help:"The default is the file's name."`
	Params  option.Values `yaml:"params" help:"Variables that win over _export."`
	Secrets option.Values `yaml:"secrets" help:"What ${secret:name} stands for. Write each as ${env:NAME}."`
	Paused  []string      `yaml:"paused" help:"The workflows whose schedules are paused. Left out, they stay as they are."`
}

type projectThing struct {
	entry
	// projectFile has masks for the values of a stored project.
	projectFile
	files     dig.Files
	directory string
}

func newProject(file projectFile) *projectThing {
	file.Params, file.Secrets = file.Params.With(nil), file.Secrets.With(nil)
	return &projectThing{entry: entry{family: "workflow", noun: "workflow project", name: file.Name, folder: workflowsFolder}, projectFile: file}
}

func (s *Service) storedProjects(ctx context.Context, actor access.Actor) (things []thing, _ error) {
	projects, err := s.Workflows.Projects(ctx, actor)
	for _, project := range projects {
		t := newProject(projectFile{Name: project.Name})
		things = append(things, t)
		folder, err := s.Workflows.Pushed(actor, project.Project)
		if fault.KindOf(err) == fault.Forbidden {
			t.withheld = "only its owner may see its files"
			continue
		}
		t.files, t.directory, t.secrets = folder.Files, project.Directory, map[string]string{}
		t.withheld, t.remarks = s.reviewProject(t)
		if err != nil {
			t.withheld = err.Error()
		}
		for name, value := range folder.Params {
			t.Params[name], t.secrets[paramPrefix+name] = secret.Mask, value
		}
		for _, w := range project.Workflows {
			if w.Paused {
				t.Paused = append(t.Paused, w.Name)
			}
		}
		secrets, err := s.Catalog.ProjectSecrets(ctx, project.ID)
		if err != nil {
			return nil, err
		}
		for _, stored := range secrets {
			t.Secrets[stored.Name], t.secrets[secretPrefix+stored.Name] = secret.Mask, s.opened(actor, project.OwnerID, stored.Sealed)[stored.Name]
		}
	}
	return things, err
}

// project reads a project at its own file or, if it has none, at the first file of its folder.
func (r *reader) project(file string) (thing, error) {
	parts := strings.SplitN(file, "/", 3)
	folder := stemOf(file)
	if len(parts) == 3 {
		folder = path.Join(parts[:2]...)
	}
	files := dig.Files{}
	for name, text := range r.Files {
		if inside, found := strings.CutPrefix(name, folder+"/"); found {
			files[inside] = text
		}
	}
	var parsed projectFile
	var lines config.Lines
	var err error
	if _, hasOwn := r.Files[folder+yamlEnding]; len(parts) < 3 {
		lines, err = r.parse(file, &parsed)
	} else if hasOwn || parts[2] != files.Names()[0] {
		return nil, nil //nolint:nilnil // It is read with another file.
	}
	parsed.Name = nameIn(folder+yamlEnding, parsed.Name)
	t := newProject(parsed)
	t.lines, t.files, t.label = lines, files, path.Base(folder)
	return t, err
}

func (t *projectThing) write(w *writer) {
	hide := func(prefix string, values option.Values) config.Block {
		hidden := option.Values{}
		for name, value := range values {
			hidden[name] = w.secret(prefix+name, value)
		}
		return config.Options(nil, hidden)
	}
	var b config.Block
	b.Add("name", t.name)
	b.Add("params", hide(paramPrefix, t.Params))
	b.Add("secrets", hide(secretPrefix, t.Secrets))
	b.Add("paused", slices.Sorted(slices.Values(t.Paused)))
	w.yaml(workflowSchema, b)
	for name, text := range t.files {
		w.parts["/"+name] = text
	}
}

func (t *projectThing) prepare(a *applier, present thing) error {
	params, badParams := a.fillSecrets(paramPrefix, t.Params, present)
	secrets, badSecrets := a.fillSecrets(secretPrefix, t.Secrets, present)
	t.Params, t.Secrets = params, secrets
	if a.Directory != "" {
		t.directory = filepath.Join(a.Directory, workflowsFolder, t.label)
	}
	if before, exists := present.(*projectThing); exists {
		t.inherit(a, before)
	}
	return errors.Join(under("params", badParams), under("secrets", badSecrets))
}

func (t *projectThing) inherit(a *applier, before *projectThing) {
	// The data that its relative paths name is where it was pushed from.
	t.directory = cmp.Or(before.directory, t.directory)
	if _, said := t.lines["paused"]; !said {
		t.Paused = slices.DeleteFunc(slices.Clone(before.Paused), func(name string) bool { return t.files[name+dig.Extension] == "" })
	}
	for _, name := range keysOfBoth(before.Secrets, nil) {
		if _, given := t.Secrets[name]; !given && !a.Prune {
			t.Secrets[name] = secret.Mask
			a.notef("The secret %s of the %s is in no file, and stays.", name, t.title())
		}
	}
}

func (t *projectThing) save(ctx context.Context, a *applier, present thing) error {
	before, exists := present.(*projectThing)
	if !exists {
		before = newProject(projectFile{})
	}
	if err := t.saveSecrets(ctx, a, before); err != nil {
		return err
	}
	if err := t.push(ctx, a, before); err != nil {
		return err
	}
	for _, name := range slices.Concat(t.Paused, before.Paused) {
		err := a.Workflows.SetPaused(ctx, a.actor, t.name, name, slices.Contains(t.Paused, name))
		if gone := fault.KindOf(err) == fault.NotFound; err != nil && (!gone || slices.Contains(t.Paused, name)) {
			return fault.Field("paused", "%w", err)
		}
	}
	return nil
}

// saveSecrets leaves alone one that has its value, since setting it again would free it for another address.
func (t *projectThing) saveSecrets(ctx context.Context, a *applier, before *projectThing) error {
	var problems []error
	for _, name := range keysOfBoth(t.Secrets, before.Secrets) {
		var err error
		switch value, given := t.Secrets[name]; {
		case !given:
			err = a.Workflows.DeleteSecret(ctx, a.actor, t.name, name)
		case value == secret.Mask && before.Secrets[name] == "":
			err = fault.New(fault.Invalid, "is hidden in what Sluice shows; put the real value in its place")
		case value != secret.Mask && (value == "" || value != before.secrets[secretPrefix+name]):
			err = a.Workflows.SetSecret(ctx, a.actor, t.name, name, value)
		}
		problems = append(problems, relocated(err, func(note *fault.Note) { note.Field = "secrets." + name }))
	}
	return errors.Join(problems...)
}

func (t *projectThing) push(ctx context.Context, a *applier, before *projectThing) error {
	folder, changed := workflow.Folder{Files: t.files, Params: map[string]string{}, Directory: t.directory}, len(t.Params) != len(before.Params)
	for name, value := range t.Params {
		stored, had := before.secrets[paramPrefix+name]
		if value == secret.Mask {
			value = stored
		}
		folder.Params[name], changed = value, changed || !had || value != stored
	}
	// A project may have its secrets before its first push.
	if !changed && maps.Equal(t.files, before.files) && len(t.files)+len(t.Secrets) > 0 {
		return nil
	}
	needs, err := a.Workflows.Push(ctx, a.actor, t.name, folder)
	for _, name := range slices.Concat(needs.Secrets, needs.Authentications, needs.Sources, needs.Queries) {
		a.notef("The %s names '%s', which does not exist yet.", t.title(), name)
	}
	return inFolder(path.Join(workflowsFolder, t.label), err)
}

func (t *projectThing) remove(ctx context.Context, a *applier) error {
	return a.Workflows.Delete(ctx, a.actor, t.name)
}
