package workflow

import (
	"context"
	"strings"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

const (
	maxSecrets = 200
	// MaxSecretBytes bounds a secret's value.
	MaxSecretBytes = 64 << 10
)

// Secrets lists a project's secrets, without their values.
func (s *Service) Secrets(ctx context.Context, actor access.Actor, name string) ([]catalog.ProjectSecret, error) {
	project, err := s.managed(ctx, actor, name)
	if err != nil {
		return nil, err
	}
	secrets, err := s.Catalog.ProjectSecrets(ctx, project.ID)
	for i := range secrets {
		secrets[i].Sealed = nil
	}
	return secrets, err
}

// SetSecret stores a secret, and makes its project if that is missing.
func (s *Service) SetSecret(ctx context.Context, actor access.Actor, name, key, value string) error {
	project, err := s.claim(ctx, actor, name)
	if err != nil {
		return err
	}
	if err := dig.CheckSecretName(key); err != nil {
		return err
	}
	if strings.TrimSpace(value) == "" || len(value) > MaxSecretBytes {
		return fault.Field("value", "must have from 1 character to 64 KiB")
	}
	others, err := s.secretsOf(ctx, project)
	if err != nil {
		return err
	}
	if _, replaces := others[key]; !replaces && len(others) >= maxSecrets {
		return fault.Field("key", "would be one more than the %d secrets that a project may have; delete one first", maxSecrets)
	}
	if project, err = s.store(ctx, actor, project); err != nil {
		return err
	}
	return s.Catalog.SetProjectSecret(ctx, catalog.ProjectSecret{
		ProjectID: project.ID, Name: key, Sealed: s.Box.Seal(map[string]string{key: value}), SetAt: s.Clock.Now(),
	})
}

func (s *Service) DeleteSecret(ctx context.Context, actor access.Actor, name, key string) error {
	project, err := s.managed(ctx, actor, name)
	if err != nil {
		return err
	}
	return s.Catalog.DeleteProjectSecret(ctx, project, key)
}

func (s *Service) secretsOf(ctx context.Context, project catalog.Project) (map[string]catalog.ProjectSecret, error) {
	secrets, err := s.Catalog.ProjectSecrets(ctx, project.ID)
	byName := map[string]catalog.ProjectSecret{}
	for _, stored := range secrets {
		byName[stored.Name] = stored
	}
	return byName, err
}

// reveal returns a secret for an address, which is then the only one that it is
// given for: whoever sends it elsewhere must know it. An empty address is not known yet.
func (s *session) reveal(name, address string) (string, error) {
	s.revealing.Lock()
	defer s.revealing.Unlock()
	stored, set := s.secrets[name]
	secret := fault.Target{Project: s.project.Name, Name: name}
	switch {
	case !set:
		return "", fault.New(fault.NotFound, "project '%s' has no secret %s", s.project.Name, name).
			WithRemedy(fault.Do("Set the secret", fault.SetSecret, secret))
	case address != "" && stored.Address != "" && stored.Address != address:
		return "", fault.New(fault.Invalid, "secret %s is for %s, not %s; to move it, set it again, or keep it under a second name",
			name, stored.Address, address).WithRemedy(fault.Do("Set the secret again", fault.SetSecret, secret))
	case address != "":
		stored.Address = address
		s.secrets[name] = stored
	}
	opened, err := s.Box.Open(stored.Sealed)
	return opened[name], err
}

// secretFor is reveal for a step. It reports false if the secret is lacking or refused.
func (s *session) secretFor(step *dig.Step, node *dig.Node, name, address string) (revealed string, set bool) {
	revealed, err := s.reveal(name, address)
	if s.lacks != nil && fault.KindOf(err) == fault.NotFound {
		s.lacks.secrets[name] = true
		return "", false
	}
	step.FailAt(node, err)
	return revealed, err == nil
}

// bind stores the addresses of secrets, before they are first sent.
func (s *session) bind(ctx context.Context, names []string) error {
	s.revealing.Lock()
	defer s.revealing.Unlock()
	for _, name := range names {
		if err := s.Catalog.BindProjectSecret(ctx, s.secrets[name]); err != nil {
			return err
		}
	}
	return nil
}
