package wizard

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load"
	"sluice/jobs/load/convert"
	"sluice/views/kit"
	view "sluice/views/pages/wizard"
)

const (
	columnsPerPage = 100
	pageParam      = "page"
)

// field is a field of the input, and what was chosen for it.
type field struct {
	load.SampleField
	// optionKey is its key in the column options, which a load config may spell as a column.
	optionKey string
	chosen    load.ColumnOption
}

// identity is the name by which the rest of the config refers to the field.
func (f field) identity() string { return cmp.Or(f.chosen.Name, f.Key) }

func (f field) name() string { return cmp.Or(f.chosen.Name, f.Column) }

// storedAs is the type that the field will have in a new table.
func (f field) storedAs() record.Type {
	for _, choice := range f.Choices {
		if choice.Format == f.chosen.Format {
			return cmp.Or(f.chosen.Type, choice.Type)
		}
	}
	return cmp.Or(f.chosen.Type, f.Type)
}

// asWritten is the answer that takes none of a field's readings.
func (f field) asWritten() (label string, stored record.Type) {
	if len(f.Choices) > 0 && f.Choices[0].Format == convert.DayCount {
		return "Keep as numbers", f.Type
	}
	return "Keep as text", record.String
}

// answer is how an ambiguous field is to be read, or "" if that is still open.
func (f field) answer() string {
	if _, stored := f.asWritten(); f.chosen.Type == stored {
		return string(stored)
	}
	return f.chosen.Format
}

func (f field) question() view.Question {
	question := view.Question{Field: view.ColumnType.Field(f.optionKey), Text: "How is " + f.Key + " written?", Value: f.answer()}
	for _, choice := range f.Choices {
		question.Answers = append(question.Answers, kit.Radio{Value: choice.Format, Label: convert.FormatNames[choice.Format], Help: choice.Label})
	}
	label, stored := f.asWritten()
	question.Answers = append(question.Answers, kit.Radio{Value: string(stored), Label: label, Help: "Stored as it is written"})
	return question
}

// applyColumns lays the choices over those that the source had. Choices for
// fields that no sample shows at present are kept too.
func (v *visit) applyColumns() {
	options := map[string]load.ColumnOption{}
	maps.Copy(options, v.draft.Base.Config.Out.ColumnOptions)
	typed := v.typed(view.SettingsStep)
	for _, part := range []view.ColumnPart{view.ColumnKeep, view.ColumnName, view.ColumnType, view.ColumnSpelling, view.ColumnFormat} {
		for name := range typed {
			escaped, ok := strings.CutPrefix(name, string(part))
			if key, err := url.QueryUnescape(escaped); ok && err == nil {
				options[key] = choose(options[key], part, strings.TrimSpace(typed.Get(name)))
			}
		}
	}
	maps.DeleteFunc(options, func(_ string, chosen load.ColumnOption) bool { return chosen == load.ColumnOption{} })
	v.change.Config.Out.ColumnOptions = options

	known := v.sample.found.Fields
	if !v.sample.Done {
		for _, declared := range v.reads.Shape().Fields {
			known = append(known, load.SampleField{Key: declared.Name, Column: declared.Name, Type: declared.Type})
		}
	}
	keys := map[string]bool{}
	for _, f := range known {
		keys[f.Key] = true
	}
	for _, sampled := range known {
		key := sampled.Key
		if _, saved := v.draft.Base.Config.Out.ColumnOptions[sampled.Column]; saved && !keys[sampled.Column] {
			key = sampled.Column
		}
		f := field{SampleField: sampled, optionKey: key, chosen: options[key]}
		// A later file may have no value that settles it.
		if f.chosen.Format == "" && suits(f.chosen.Type, f.Spelling) && v.connector.ReadsFiles && !v.leftAsSaved() {
			f.chosen.Format = f.Spelling
			options[key] = f.chosen
		}
		// Day counts alone do not say whether they are dates or times.
		if f.chosen.Format == convert.DayCount {
			f.chosen.Type = f.storedAs()
			options[key] = f.chosen
		}
		v.fields = append(v.fields, f)
	}
	if !v.leftAsSaved() {
		v.checkColumns()
	}
}

func choose(chosen load.ColumnOption, part view.ColumnPart, value string) load.ColumnOption {
	switch {
	case part == view.ColumnKeep:
		chosen.Drop = value == "false"
	case part == view.ColumnName:
		chosen.Name = value
	case part == view.ColumnFormat:
		if chosen.Type == record.Timestamp || chosen.Type == record.Date {
			chosen.Format = value
		}
	case part == view.ColumnSpelling:
		if suits(chosen.Type, value) {
			chosen.Format = value
		}
	case convert.FormatNames[value] != "":
		// An answer fixes the format alone: the type is still that of the whole input.
		chosen.Format = value
		if !suits(chosen.Type, value) {
			chosen.Type = record.Untyped
		}
	case record.Type(value) != chosen.Type:
		chosen.Type, chosen.Format = record.Type(value), ""
	}
	return chosen
}

// suits reports whether a type can be read in a date order or number format.
func suits(t record.Type, spelling string) bool {
	_, err := convert.CheckField(record.Field{Type: t, Format: spelling})
	return convert.FormatNames[spelling] != "" && err == nil
}

// spellings returns both readings of a field whose values settled one.
func (f field) spellings() (items []option.Item) {
	for _, pair := range [][]string{convert.DateOrders, convert.NumberFormats} {
		for _, format := range pair {
			if slices.Contains(pair, f.Spelling) {
				items = append(items, option.Item{Value: format, Label: convert.FormatNames[format]})
			}
		}
	}
	return items
}

// remarks returns what the sample decided, unless a choice or a question takes its place.
func (f field) remarks() (sentences []string) {
	if f.chosen.Type != record.Untyped || len(f.Choices) > 0 || f.chosen.Format != f.Spelling {
		return nil
	}
	for _, remark := range f.Remarks {
		sentences = append(sentences, "It "+remark+".")
	}
	return sentences
}

// plainName matches the names that a load stores as they are written.
var plainName = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{Lm}\pM\p{Nd}_]+$`)

// checkColumns stops the names that a load would change, and the questions that are still open.
func (v *visit) checkColumns() {
	uses := map[string]int{}
	for _, f := range v.loaded() {
		uses[f.name()]++
	}
	if len(uses) == 0 && len(v.fields) > 0 {
		v.mistakes.add(view.SettingsStep, fault.New(fault.Invalid, "Tick at least one column to load."))
	}
	for _, f := range v.loaded() {
		input := view.ColumnName.Field(f.optionKey)
		switch name := f.chosen.Name; {
		case name == "" || name == v.draft.Base.Config.Out.ColumnOptions[f.optionKey].Name:
		case !plainName.MatchString(name):
			v.mistakes.add(view.SettingsStep, fault.Field(input, "Use only lower-case letters, digits and _."))
		case uses[name] > 1:
			v.mistakes.add(view.SettingsStep, fault.Field(input, "Another column has this name."))
		}
		if len(f.Choices) > 0 && f.answer() == "" {
			v.mistakes.add(view.SettingsStep, unanswered(view.ColumnType.Field(f.optionKey)))
		}
	}
}

// loaded returns the fields that are not dropped.
func (v *visit) loaded() []field {
	return slices.DeleteFunc(slices.Clone(v.fields), func(f field) bool { return f.chosen.Drop })
}

// columnMistake moves an error of out.column_options.KEY.PART to the column's input.
func columnMistake(problem *fault.Error) *fault.Error {
	path := strings.TrimPrefix(problem.Field, "out.column_options.")
	if key, ok := strings.CutSuffix(path, ".format"); ok {
		return fault.Field(view.ColumnFormat.Field(key), "Write dmy, mdy, excel or a pattern such as %%d/%%m/%%Y %%H:%%M.")
	}
	return fault.New(fault.Invalid, "%w", problem)
}

// columnsPage returns the page of columns that was asked for, or else the first with a mistake.
func (v *visit) columnsPage(frame view.Frame) view.Columns {
	mistakes := frame.Errors
	list := view.Columns{Total: len(v.fields), Paged: len(v.fields) > columnsPerPage, Find: v.c.QueryParam(view.FindParam)}
	find := strings.ToLower(strings.TrimSpace(list.Find))
	found := slices.DeleteFunc(slices.Clone(v.fields), func(f field) bool {
		return !strings.Contains(strings.ToLower(f.Key), find) && !strings.Contains(f.name(), find)
	})
	page, err := strconv.Atoi(v.c.QueryParam(pageParam))
	if err != nil {
		page = 1 + slices.IndexFunc(found, func(f field) bool {
			return mistakes[view.ColumnName.Field(f.optionKey)]+mistakes[view.ColumnFormat.Field(f.optionKey)] != ""
		})/columnsPerPage
	}
	page = max(1, min(page, 1+(len(found)-1)/columnsPerPage))
	from, to := (page-1)*columnsPerPage, min(page*columnsPerPage, len(found))
	link := func(page int) string {
		return "?" + url.Values{view.FindParam: {list.Find}, pageParam: {strconv.Itoa(page)}}.Encode()
	}
	if from > 0 {
		list.Previous = link(page - 1)
	}
	if to < len(found) {
		list.Next = link(page + 1)
	}
	list.Summary = "No column has that in its name."
	if len(found) > 0 {
		list.Summary = fmt.Sprintf("%s to %s of %s", kit.Count(int64(from+1)), kit.Count(int64(to)), kit.Count(int64(len(found))))
	}
	for _, f := range found[from:to] {
		if f.Spelling != "" && v.draft.Base.Config.Out.ColumnOptions[f.optionKey].Format == "" {
			frame.Suggested.Set(view.ColumnSpelling.Field(f.optionKey), f.Spelling)
		}
		list.Rows = append(list.Rows, view.Column{
			Key: f.optionKey, Title: f.Key, Examples: f.Examples, Natural: f.Column, Guessed: f.Type, Asked: len(f.Choices) > 0,
			Dropped: f.chosen.Drop, Name: f.chosen.Name, Type: f.chosen.Type, Format: f.chosen.Format,
			Remarks: f.remarks(), Spellings: f.spellings(), Spelling: cmp.Or(f.chosen.Format, f.Spelling),
		})
	}
	return list
}
