package wizard

import (
	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/jobs/source"
	view "sluice/views/pages/wizard"
)

// effect previews the load into the chosen table. It waits for the sample of
// Data Settings, whose records it shares, so that it costs the service nothing.
func (v *visit) effect() (effect view.Effect) {
	if len(v.mistakes[view.PlacementStep]) > 0 || !v.sample.Done {
		return effect
	}
	t := v.look(v.draft.Preview, v.change)
	if t.absent() {
		try := v.try
		// A field that has just changed is answered at once, and the page polls for the rest.
		if respond.IsPartial(v.c) {
			try = func(made *source.Trial, change source.Edit) error {
				return v.Sources.Try(v.ctx, v.actor, v.draft, made, change)
			}
		}
		err := try(&v.draft.Preview, v.change)
		t = v.look(v.draft.Preview, v.change)
		if err != nil {
			t.Problem = v.explain(err)
		}
	}
	effect = view.Effect{Running: t.Running, Refusal: t.Problem}
	if t.Done {
		effect.Refusal = fault.Note{Text: t.found.Effect.Refusal, Remedies: t.found.Effect.Remedies}.Word(v.terms())
	}
	for _, change := range t.found.Effect.Changes {
		effect.Changes = append(effect.Changes, view.Consequence(change))
	}
	return effect
}
