package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/query/declared"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

// longestTransaction bounds how long everything else that writes to the catalog is kept waiting.
const longestTransaction = time.Minute

// Order is a set-up to apply.
type Order struct {
	Files       Files              `json:"files"`
	Environment option.Environment `json:"environment,omitempty"`
	// Directory is where the files are on this machine, if they are. Relative paths start there.
	Directory string `json:"directory,omitempty"`
	// Prune also removes what the files lack.
	Prune bool `json:"prune,omitempty"`
	Answers
}

// Action is what becomes of a thing.
type Action string

const (
	Add    Action = "add"
	Alter  Action = "change"
	Remove Action = "remove"
)

// Change is what an order does to one thing.
type Change struct {
	Action Action `json:"action"`
	Kind   string `json:"kind"`
	Name   string `json:"name,omitempty"`
	File   string `json:"file,omitempty"`
	// Differences are lines as those of a unified diff. They hold no secret.
	Differences []string `json:"differences,omitempty"`
	// Questions are those that the order leaves open. The field of each says which answer it takes.
	Questions []fault.Note `json:"questions,omitempty"`
}

// Plan is all that an order does.
type Plan struct {
	Changes   []Change `json:"changes"`
	Unchanged int      `json:"unchanged"`
	Notes     []string `json:"notes,omitempty"`
	// Failures are those of the jobs that were to make its views and derived tables, once it was applied.
	Failures []string `json:"failures,omitempty"`
}

// step takes one thing from how it is to how it should be. Either may be nil.
type step struct{ present, wanted thing }

func (s step) about() *entry {
	if s.wanted != nil {
		return s.wanted.about()
	}
	return s.present.about()
}

// applier is one order under way.
type applier struct {
	*Service
	Order
	actor           access.Actor
	present, wanted []thing
	// unwanted has the present things that are in no file, by their keys.
	unwanted map[string]thing
	steps    []step
	notes    []string
	// questions has those without an answer, by the key of their thing.
	questions map[string][]fault.Note
	// failed has the keys of the things that could not be saved.
	failed map[string]bool
	// databases are those that saved things need.
	databases map[string]bool
	// views is made once all of them are declared.
	views *declared.Checker
}

// Plan says what an order would do, by doing it in a transaction that is rolled back.
func (s *Service) Plan(ctx context.Context, actor access.Actor, order Order) (Plan, error) {
	s.applying.Lock()
	defer s.applying.Unlock()
	return (&applier{Service: s, Order: order, actor: actor}).plan(ctx)
}

// Apply carries out all of an order or none. It returns fault.Unconfirmed until the order answers each question that it raises.
func (s *Service) Apply(ctx context.Context, actor access.Actor, order Order) (Plan, error) {
	s.applying.Lock()
	defer s.applying.Unlock()
	a := &applier{Service: s, Order: order, actor: actor}
	plan, err := a.plan(ctx)
	if err == nil {
		err = a.unanswered()
	}
	if err != nil || len(plan.Changes) == 0 {
		return plan, err
	}
	defer s.Scheduler.Wake()
	if err := inTransaction(ctx, s.Catalog.Atomically, a.commit); err != nil {
		return Plan{}, err
	}
	for _, change := range plan.Changes {
		audit.Note(ctx, change.Kind+" "+change.Name, change.Action)
	}
	outcomes, err := s.Views.Settle(context.WithoutCancel(ctx))
	for _, outcome := range outcomes {
		if outcome.Job.Status != catalog.Success && actor.Can(access.Read, access.Database(outcome.View.Database)) {
			plan.Failures = append(plan.Failures, fmt.Sprintf("Job %d did not make %s: %s", outcome.Job.ID, declared.PlaceOf(outcome.View), outcome.Job.Error))
		}
	}
	if err != nil {
		plan.Failures = append(plan.Failures, "Some views are not made yet: "+err.Error())
	}
	return plan, nil
}

type work = func(context.Context) error

func inTransaction(ctx context.Context, transact func(context.Context, work) error, do work) error {
	ctx, cancel := context.WithTimeout(ctx, longestTransaction)
	defer cancel()
	// The audit log gets a line for each thing, in place of the settings of them all.
	ctx, _ = audit.Collect(ctx)
	return transact(ctx, do)
}

func (a *applier) plan(ctx context.Context) (plan Plan, err error) {
	a.present, err = a.stored(ctx, a.actor)
	if err != nil {
		return plan, err
	}
	a.wanted, err = (&reader{a.Service, a.Order}).things()
	if err != nil {
		return plan, err
	}
	if err := a.findSteps(); err != nil {
		return plan, err
	}
	after := a.present
	if len(a.steps) > 0 {
		err = inTransaction(ctx, a.Catalog.Rehearse, func(ctx context.Context) error {
			if err := a.takeSteps(ctx); err != nil {
				return err
			}
			after, err = a.stored(ctx, a.actor)
			return err
		})
	}
	if err != nil {
		return plan, err
	}
	return a.describe(byKey(after)), nil
}

func byKey(things []thing) map[string]thing {
	index := map[string]thing{}
	for _, t := range things {
		index[t.about().key()] = t
	}
	return index
}

// findSteps pairs what is wanted with what is there. Removals come last, and take away what names another before that other.
func (a *applier) findSteps() error {
	present, unwanted := byKey(a.present), byKey(a.present)
	a.unwanted = unwanted
	for _, wanted := range a.wanted {
		delete(unwanted, wanted.about().key())
	}
	var problems []error
	for _, wanted := range a.wanted {
		s := step{present[wanted.about().key()], wanted}
		if former := formerSource(wanted, unwanted); s.present == nil && former != nil && a.Prune {
			s.present = former
			delete(unwanted, former.about().key())
		}
		problems = append(problems, wanted.about().locate(wanted.prepare(a, s.present)))
		if s.present == nil || !fulfils(s.present, wanted) {
			a.steps = append(a.steps, s)
		}
	}
	for _, t := range slices.Backward(a.present) {
		switch e := t.about(); {
		case unwanted[e.key()] == nil || e.withheld != "":
		case !a.Prune:
			a.notef("The %s is in no file, and stays.", e.title())
		case e.lasting != "":
			a.notef("The %s is in no file, and stays, since %s.", e.title(), e.lasting)
		default:
			a.steps = append(a.steps, step{present: t})
		}
	}
	return errors.Join(problems...)
}

func (a *applier) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(a.notes, note) {
		a.notes = append(a.notes, note)
	}
}

// takeSteps goes on past a mistake, in order to report them all.
func (a *applier) takeSteps(ctx context.Context) error {
	a.questions, a.failed, a.databases, a.views = map[string][]fault.Note{}, map[string]bool{}, map[string]bool{}, nil
	var problems []error
	for _, s := range a.steps {
		var err error
		if s.wanted != nil {
			err = s.about().locate(s.wanted.save(ctx, a, s.present))
		} else if err = s.present.remove(ctx, a); err != nil && fault.KindOf(err) != fault.Internal {
			err = fault.New(fault.Conflict, "The %s cannot be removed: %w", s.about().title(), err)
		}
		a.failed[s.about().key()] = err != nil
		problems = append(problems, err)
	}
	for _, s := range a.steps {
		if s.wanted != nil && !a.failed[s.about().key()] {
			problems = append(problems, s.about().locate(s.wanted.verify(ctx, a, s.present)))
		}
	}
	return errors.Join(problems...)
}

// commit makes the databases last, since their files are no part of the transaction.
func (a *applier) commit(ctx context.Context) error {
	if err := errors.Join(a.takeSteps(ctx), a.unanswered()); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(a.databases)) {
		if err := a.Tables.EnsureDatabase(ctx, a.actor, name); err != nil {
			return err
		}
	}
	return nil
}

// describe compares what was stored with what a rehearsal left. It drops the steps whose files only spell a thing in another way.
func (a *applier) describe(after map[string]thing) Plan {
	plan := Plan{Changes: []Change{}, Unchanged: len(a.wanted)}
	var needed []step
	for _, s := range a.steps {
		e := s.about()
		change := Change{Action: Add, Kind: e.noun, Name: e.name, File: e.file, Questions: a.questions[e.key()]}
		switch result := after[e.key()]; {
		case s.wanted == nil:
			change.Action = Remove
		case s.present == nil && result == nil:
			continue
		case result == nil:
			change.Action = Alter
		case s.present != nil:
			change.Action, change.Differences = Alter, differences(s.present, result)
			if len(change.Differences) == 0 && s.present.about().noun == e.noun {
				continue
			}
		}
		if s.wanted != nil {
			plan.Unchanged--
		}
		plan.Changes, needed = append(plan.Changes, change), append(needed, s)
	}
	a.steps = needed
	for _, wanted := range a.wanted {
		if result := after[wanted.about().key()]; result != nil {
			a.notes = append(a.notes, result.about().remarks...)
		}
	}
	plan.Notes = slices.Clone(a.notes)
	return plan
}
