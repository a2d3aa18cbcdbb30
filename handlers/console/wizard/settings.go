package wizard

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/handlers/console/terms"
	"sluice/handlers/httpio"
	"sluice/jobs/load"
	"sluice/jobs/source/config"
	"sluice/views/kit"
	view "sluice/views/pages/wizard"
)

// parserOptions leaves out what the step asks of every connector.
var parserOptions = format.Options.Where(func(f option.Field) bool { return f.Name != "stop_on_invalid_record" })

// chosenParser returns the parser's fields that were sent; an empty one is left to be guessed.
func (v *visit) chosenParser() option.Values {
	chosen, typed := option.Values{}, v.typed(view.SettingsStep)
	for _, name := range parserOptions.Names() {
		if typed.Has(view.ParserPrefix + name) {
			chosen[name] = typed.Get(view.ParserPrefix + name)
		}
	}
	return chosen
}

func (v *visit) applyParser() {
	c := &v.change.Config
	var err error
	c.In.Parser, err = c.In.Parser.WithValues(v.chosenParser())
	for _, problem := range fault.All(config.Under("in.parser", err)) {
		v.blame(problem)
	}
	if typed := v.typed(view.SettingsStep).Get(view.SkipInvalidField); typed != "" && typed != strconv.FormatBool(c.SkipsInvalid()) {
		c.Out.StopOnInvalidRecord = new(c.SkipsInvalid())
	}
}

// applySample finds the sample, or with take starts one that costs nothing, and
// adds what it guessed of the parser to the change.
func (v *visit) applySample(take bool) {
	// Without the choices for columns, it shows what they would be otherwise.
	v.sampling = v.change
	out := v.change.Config.Out
	v.sampling.Config.Out = load.Output{DateOrder: out.DateOrder, NumberFormat: out.NumberFormat}
	v.sampling.Database, v.sampling.Table = "", ""

	v.sample = v.look(v.draft.Sample, v.sampling)
	if take && v.sample.absent() && v.connector.PreviewCost == "" && len(v.mistakes[view.SettingsStep]) == 0 {
		err := v.try(&v.draft.Sample, v.sampling)
		v.sample = v.look(v.draft.Sample, v.sampling)
		if err != nil {
			v.sample.Problem = v.explain(err)
		}
	}
	if !v.connector.ReadsFiles || v.leftAsSaved() {
		return
	}
	switch {
	case v.sample.Done && v.sample.found.Parser.Type != "":
		v.change.Config.In.Parser = v.sample.found.Parser
	case v.sample.Running:
		v.mistakes.add(view.SettingsStep, fault.New(fault.Invalid, "The file is still being read. Go on once its columns show."))
	case !v.sample.Done && v.readsUploads() && !v.readsSavedUploads():
		v.mistakes.add(view.SettingsStep, fault.New(fault.Invalid, "The file has to be read before you go on. Change a setting, or go back and choose another file."))
	}
	for _, note := range v.sample.found.Notes {
		if note.Ask {
			v.mistakes.add(view.SettingsStep, unanswered(view.ParserPrefix+note.Option))
		}
	}
}

// leftAsSaved reports that an edit has not been through the steps that say what
// is read, and so must neither change that nor be held up by it.
func (v *visit) leftAsSaved() bool {
	return v.change.ID != 0 && v.typed(view.SourceStep) == nil && v.typed(view.SettingsStep) == nil
}

// readsSavedUploads reports that an edit keeps the source's files, which may have expired.
func (v *visit) readsSavedUploads() bool {
	return v.change.ID != 0 && maps.Equal(v.change.Config.In.Options, v.draft.Base.Config.In.Options)
}

func unanswered(field string) *fault.Error { return fault.Field(field, "Answer this to go on.") }

func (v *visit) settingsPage(frame view.Frame) templ.Component {
	page := view.Settings{Sample: v.sample.Trial, SkipInvalid: v.change.Config.SkipsInvalid()}
	if found := v.sample.found; len(found.Rejects) > 0 {
		page.Invalid, page.FirstInvalid = found.Counts.Rejected, found.Rejects[0]
	}
	if v.connector.ReadsFiles {
		v.describeParser(&page, frame)
	}
	for _, f := range v.fields {
		if len(f.Choices) > 0 {
			page.Questions = append(page.Questions, f.question())
		}
	}
	if v.draft.Base.Name == "" && v.connector.Tables == nil {
		page.Sheets = len(v.sample.found.Sheets)
	}
	page.Columns = v.columnsPage(frame)
	mode := v.change.Config.Out.Mode
	if table, _ := v.place.table(v.change.Table); len(table.Columns) > 1 && (!mode.Replaces() || mode == record.Truncate) {
		page.Columns.Existing = v.change.Database + "." + v.change.Table
	}
	return view.SettingsPage(frame, page)
}

func (v *visit) terms() terms.Form { return terms.Form{Connector: v.connector} }

// explain words an error, with the remedies that the wizard has settings for.
func (v *visit) explain(err error) string {
	if fault.KindOf(err) == fault.Internal {
		_, message := httpio.Explain(v.c, err)
		return message
	}
	return fault.WordError(err, v.terms())
}

func (v *visit) describeParser(page *view.Settings, frame view.Frame) {
	values := v.sampling.Config.In.Parser.Values()
	for name, guess := range v.sample.found.Parser.Values() {
		if values[name] == "" {
			values[name] = guess
			frame.Suggested.Set(view.ParserPrefix+name, guess)
		}
	}
	for name, typed := range v.chosenParser() {
		if v.mistakes[view.SettingsStep][view.ParserPrefix+name] != "" && typed != "" {
			values[name] = typed
		}
	}
	set := slices.Clone(parserOptions)
	// Until the format is known, any setting may be the one to mend.
	for i := 0; values["type"] == "" && i < len(set); i++ {
		set[i].ShownWhen = nil
	}
	for i := range set {
		if sheets := v.sample.found.Sheets; set[i].Name == "sheet" && len(sheets) > 0 {
			set[i].Kind, set[i].Choices = option.Choice, option.Items(sheets...)
		}
	}
	for _, note := range v.sample.found.Notes {
		at := slices.IndexFunc(set, func(f option.Field) bool { return f.Name == note.Option })
		if at < 0 || !note.Ask {
			page.Notes = append(page.Notes, note.Word(v.terms()))
			if at >= 0 {
				// The setting that overrides a decision is in view.
				set[at].Advanced = false
			}
			continue
		}
		page.Questions, set = append(page.Questions, parserQuestion(note)), slices.Concat(set[:at], set[at+1:])
	}
	if mends := slices.DeleteFunc(fault.Automatic(v.sample.remedies), setsOtherThanParser); len(mends) > 0 {
		page.Questions = append(page.Questions, parserQuestion(format.Note{Note: fault.Note{Text: "How is the file to be read?", Remedies: mends}, Option: mendOption}))
	}
	values, _ = set.Split(values)
	page.Parser = kit.Options{Set: set, Prefix: view.ParserPrefix, Values: values, Errors: frame.Errors}
}

// mendOption names the question about a file that cannot be read. It is no setting, so each of its answers names one.
const mendOption = "mend"

func setsOtherThanParser(remedy fault.Remedy) bool {
	return len(remedy.Settings) != 1 || !strings.HasPrefix(remedy.Settings[0].Key, view.ParserPrefix)
}

// parserQuestion offers a note's remedies as answers. One that changes another
// setting than the question's own has the value KEY=VALUE.
func parserQuestion(note format.Note) view.Question {
	question := view.Question{Field: view.ParserPrefix + note.Option, Text: note.Text}
	for _, remedy := range note.Remedies {
		setting := remedy.Settings[0]
		if setting.Key != question.Field {
			setting.Value = setting.Key + "=" + setting.Value
		}
		question.Answers = append(question.Answers, kit.Radio{Value: setting.Value, Label: remedy.Label})
	}
	return question
}

// redirectAnswers moves each answer of the form KEY=VALUE to the setting that it names.
func redirectAnswers(typed url.Values) {
	for _, name := range append(parserOptions.Names(), mendOption) {
		key, value, isSetting := strings.Cut(typed.Get(view.ParserPrefix+name), "=")
		if isSetting && strings.HasPrefix(key, view.ParserPrefix) {
			typed.Del(view.ParserPrefix + name)
			typed.Set(key, value)
		}
	}
}
