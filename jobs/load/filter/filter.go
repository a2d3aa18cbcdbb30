package filter

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load/convert"
)

// Input is what filters know of a load.
type Input struct {
	// Fields are declared ahead of the filters: every batch has them, first.
	Fields []record.Field
	Start  time.Time
	// Zone is that of times that carry none.
	Zone *time.Location
}

// step changes one batch. It finds fields by name each time, since one can
// appear late.
type step func(*record.Batch) error

// builder checks an entry while it turns it into a step.
type builder struct {
	Input
	problems []error
	// wanted are the fields that the entry names and the input must have.
	wanted []string
}

var filters = map[string]func(*builder, Spec) step{
	"add_time":       (*builder).addTime,
	"column":         (*builder).column,
	"expand_json":    (*builder).expandJSON,
	hashType:         (*builder).hash,
	"remove_columns": (*builder).removeColumns,
	"rename":         (*builder).rename,
}

// LoseValues reports whether some filters may drop or change a value of the input.
func LoseValues(specs []Spec) bool {
	return slices.ContainsFunc(specs, func(s Spec) bool { return s.Type != "add_time" && s.Type != "rename" })
}

// Check reports what is wrong with the entry, as fault.Field errors.
func (s Spec) Check() error {
	_, err := s.build(Input{Zone: time.UTC})
	return err
}

func (s Spec) build(input Input) (*stage, error) {
	build, ok := filters[s.Type]
	if !ok {
		known := slices.Sorted(maps.Keys(filters))
		return nil, fault.Field("type", "%q is not one of the filters %v%s", s.Type, known, fault.Suggest(s.Type, known))
	}
	b := &builder{Input: input}
	for field, value := range reflect.ValueOf(s).Fields() {
		owners := strings.Fields(field.Tag.Get("filter"))
		if len(owners) > 0 && !value.IsZero() && !slices.Contains(owners, s.Type) {
			key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			b.refuse(key, "belongs to the %s filter, not to %s", owners[0], s.Type)
		}
	}
	apply := build(b, s)
	return &stage{name: s.Type, apply: apply, missing: b.wanted}, errors.Join(b.problems...)
}

func (b *builder) refuse(key, format string, args ...any) {
	b.problems = append(b.problems, fault.Field(key, format, args...))
}

func (b *builder) check(key string, err error) {
	if err != nil {
		b.refuse(key, "%w", err)
	}
}

func (b *builder) require(key, value string) {
	if value == "" {
		b.refuse(key, "this is required")
	}
}

func (b *builder) checkField(key string, field record.Field) {
	b.require(key+".name", field.Name)
	at, err := convert.CheckField(field)
	b.check(key+"."+at, err)
}

// zone returns a named zone, or the load's.
func (b *builder) zone(key, name string) *time.Location {
	zone, err := record.Zone(name)
	b.check(key, err)
	if name == "" || err != nil {
		return b.Zone
	}
	return zone
}

const maxFilters = 100

// Chain applies filters in order to the batches of one reading of the input.
type Chain struct {
	declared []record.Field
	stages   []*stage
}

type stage struct {
	name  string
	apply step
	// missing are the wanted fields that no batch has had; offered, the most that one had.
	missing, offered []string
}

func NewChain(specs []Spec, input Input) (*Chain, error) {
	if len(specs) > maxFilters {
		return nil, fault.Field("filters", "has more than %d filters", maxFilters)
	}
	chain := &Chain{declared: input.Fields}
	for i, spec := range specs {
		stage, err := spec.build(input)
		if err != nil {
			return nil, fmt.Errorf("filters[%d]: %w", i, err)
		}
		chain.stages = append(chain.stages, stage)
	}
	return chain, nil
}

// Apply changes a batch in place. Rows that a filter cannot take move to its Rejects.
func (c *Chain) Apply(b *record.Batch) error {
	declare(b, c.declared)
	for _, stage := range c.stages {
		stage.missing = slices.DeleteFunc(stage.missing, func(name string) bool { return find(b, name) >= 0 })
		if len(stage.missing) > 0 && len(b.Vectors) > len(stage.offered) {
			stage.offered = b.Names()
		}
		if err := stage.apply(b); err != nil {
			return err
		}
	}
	return nil
}

// Unmatched, called at the end of the input, reports the fields that filters
// name and the input never had.
func (c *Chain) Unmatched() error { return unmatched(c.stages) }

// Unhashed is Unmatched for the hash filters alone. It holds even for input whose
// fields come and go, since a mistyped name would store what was meant to be hashed.
func (c *Chain) Unhashed() error {
	return unmatched(slices.DeleteFunc(slices.Clone(c.stages), func(s *stage) bool { return s.name != hashType }))
}

func unmatched(stages []*stage) error {
	var problems []error
	for _, stage := range stages {
		for _, name := range stage.missing {
			if len(stage.offered) > 0 {
				problems = append(problems, fault.New(fault.Invalid, "the %s filter names the field %q, which the input does not have%s",
					stage.name, name, fault.Suggest(name, stage.offered)))
			}
		}
	}
	return errors.Join(problems...)
}
