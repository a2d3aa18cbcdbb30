package audit

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"sluice/db/catalog"
)

// Collector gathers the fields that features report during one request.
type Collector struct {
	mu     sync.Mutex
	fields []catalog.AuditField
}

type collectorKey struct{}

// Collect returns a context in which Changed and Note have an effect.
func Collect(ctx context.Context) (context.Context, *Collector) {
	collector := &Collector{}
	return context.WithValue(ctx, collectorKey{}, collector), collector
}

// Changed adds a setting's old and new value to the entry of the request under
// way. Neither may be a secret or a row's value.
func Changed[T any](ctx context.Context, setting string, from, to T) {
	report(ctx, catalog.AuditField{Setting: setting, From: fmt.Sprint(from), To: fmt.Sprint(to)})
}

// Note adds a value that replaced no other, such as the id of a job that was started.
func Note[T any](ctx context.Context, setting string, value T) {
	report(ctx, catalog.AuditField{Setting: setting, To: fmt.Sprint(value)})
}

func report(ctx context.Context, field catalog.AuditField) {
	collector, collecting := ctx.Value(collectorKey{}).(*Collector)
	if !collecting {
		return
	}
	collector.mu.Lock()
	defer collector.mu.Unlock()
	collector.fields = append(collector.fields, field)
}

// Merge lays the reported fields over those that a request sent, and leaves out the settings that stayed as they were.
func (c *Collector) Merge(sent []catalog.AuditField) []catalog.AuditField {
	c.mu.Lock()
	defer c.mu.Unlock()
	fields := slices.Clone(sent)
	for _, reported := range c.fields {
		fields = slices.DeleteFunc(fields, func(field catalog.AuditField) bool { return field.Setting == reported.Setting })
		if reported.From != reported.To {
			fields = append(fields, reported)
		}
	}
	return fields
}
