package source

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load"
	"sluice/jobs/load/convert"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
)

// Question is something that a source's new files do not settle.
type Question struct {
	Text    string
	Answers []fault.Remedy
	// Suggested says that the first answer is the one given last time.
	Suggested bool
}

const (
	parserPrefix = "in.parser."
	sheetKey     = parserPrefix + "sheet"
	// maxRounds is how many samples are read to gather the questions.
	maxRounds = 8
	// recentRuns is how many runs are searched for an earlier answer.
	recentRuns = 50
)

// Questions reads a sample of a source's new files, and returns what has to be answered before they are loaded.
func (s *Service) Questions(ctx context.Context, actor access.Actor, id int64, files NewFiles) ([]Question, error) {
	saved, err := s.uploadSource(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	last, err := DefinitionOf(saved)
	// The sheets of a source of many each have a job, which asks for itself.
	if err != nil || last.Config.ManyTables() {
		return nil, err
	}
	charset, err := s.lastCharset(ctx, id)
	if err != nil {
		return nil, err
	}
	charset = cmp.Or(last.Config.In.Parser.Charset, charset)
	var all []Question
	for range maxRounds {
		sample, err := s.sample(ctx, actor, saved, files)
		questions := questionsOf(sample, files)
		if err != nil {
			questions = stopQuestion(err.Error(), fault.RemediesOf(err))
		} else if len(questions) == 0 {
			questions = stopQuestion(sample.Effect.Refusal, sample.Effect.Remedies)
		}
		if err != nil && len(questions)+len(all) == 0 {
			return nil, err
		}
		questions = slices.DeleteFunc(questions, func(q Question) bool {
			return slices.ContainsFunc(all, q.repeats)
		})
		if len(questions) == 0 {
			break
		}
		// Reading on with the likeliest answers shows the questions that follow from them.
		for _, question := range questions {
			question.suggest(fault.Setting{Key: parserPrefix + "charset", Value: charset})
			all = append(all, question)
			files.Answers = append(slices.Clip(files.Answers), question.Answers[0])
		}
		if first := questions[0]; first.Answers[0].Settings[0].Key == sheetKey && !first.Suggested {
			break // No sheet is likelier than another.
		}
	}
	return all, nil
}

// repeats reports whether a question has no answer that an earlier one lacks.
func (q Question) repeats(asked Question) bool {
	isNew := func(answer fault.Remedy) bool {
		return !slices.ContainsFunc(asked.Answers, func(old fault.Remedy) bool { return slices.Equal(old.Settings, answer.Settings) })
	}
	return !slices.ContainsFunc(q.Answers, isNew)
}

// lastCharset returns the character set that one of a source's recent runs was given, since files in UTF-8 may have come between.
func (s *Service) lastCharset(ctx context.Context, id int64) (string, error) {
	runs, err := s.Catalog.Jobs(ctx, catalog.JobFilter{SourceID: id, Statuses: []catalog.Status{catalog.Success}, Limit: recentRuns})
	for _, run := range runs {
		if spec, err := runner.SpecOf(run.Work); err == nil && spec.Config.In.Parser.Charset != "" {
			return spec.Config.In.Parser.Charset, nil
		}
	}
	return "", err
}

// stopQuestion turns what would stop a load into a question, if it has answers.
func stopQuestion(text string, remedies []fault.Remedy) []Question {
	answers := spelledOut(remedies)
	if len(answers) == 0 {
		return nil
	}
	for _, remedy := range remedies {
		if _, listed := choicesOf(remedy); len(listed) > 0 {
			text += ". " + remedy.Label
		}
	}
	return []Question{{Text: text, Answers: answers}}
}

func (s *Service) sample(ctx context.Context, actor access.Actor, saved catalog.Source, files NewFiles) (load.Sample, error) {
	change, err := withFiles(saved, files)
	if err != nil {
		return load.Sample{}, err
	}
	order := runner.PreviewOrder{Source: saved.Key, InferTime: change.InferTime, Database: change.Database, Table: change.Table}
	order.Config, err = change.Config.WithSettings(files.settings(true))
	if err != nil {
		return load.Sample{}, err
	}
	job, err := s.Runner.Preview(ctx, actor, order)
	if err != nil {
		return load.Sample{}, err
	}
	if _, err := s.Queue.Await(ctx, job.ID); err != nil {
		return load.Sample{}, err
	}
	return s.Runner.Sample(ctx, actor, job.ID)
}

func questionsOf(sample load.Sample, files NewFiles) (questions []Question) {
	asksForSheet := false
	for _, note := range sample.Notes {
		if note.Ask {
			questions = append(questions, Question{Text: note.Text, Answers: note.Remedies})
			asksForSheet = asksForSheet || parserPrefix+note.Option == sheetKey
		}
	}
	// Last week's sheet may still be there, beside this week's.
	if len(sample.Sheets) > 1 && !asksForSheet && !files.sets(sheetKey) {
		question := Question{Text: "Which sheet is to be loaded?"}
		for _, name := range sample.Sheets {
			question.Answers = append(question.Answers, fault.Set(name, sheetKey, name))
		}
		question.suggest(fault.Setting{Key: sheetKey, Value: sample.Parser.Sheet})
		questions = slices.Insert(questions, 0, question)
	}
	for _, field := range sample.Fields {
		// Day counts are a question of the verdict, whose answers also give the type.
		if len(field.Choices) > 0 && field.Choices[0].Format != convert.DayCount {
			questions = append(questions, spellingQuestion(field))
		}
	}
	return questions
}

func spellingQuestion(field load.SampleField) Question {
	question := Question{Text: "How is " + field.Key + " written?"}
	for _, choice := range field.Choices {
		question.Answers = append(question.Answers, fault.Set(convert.FormatNames[choice.Format]+": "+choice.Label, fault.ColumnKey(field.Key, "format"), choice.Format))
	}
	// A column that the table has keeps its type.
	if field.Type == record.String {
		question.Answers = append(question.Answers, fault.Set("Keep as text", fault.ColumnKey(field.Key, "type"), string(record.String)))
	}
	return question
}

// suggest moves the answer that makes a setting to the front.
func (q *Question) suggest(setting fault.Setting) {
	at := slices.IndexFunc(q.Answers, func(answer fault.Remedy) bool {
		return answer.Settings[0].Key == setting.Key && strings.EqualFold(answer.Settings[0].Value, setting.Value)
	})
	if at >= 0 {
		q.Answers, q.Suggested = slices.Concat(q.Answers[at:at+1], q.Answers[:at], q.Answers[at+1:]), true
	}
}

// spelledOut returns the remedies that need nothing more. One that leaves a parser
// setting to the person becomes a remedy for each of its values.
func spelledOut(remedies []fault.Remedy) (answers []fault.Remedy) {
	for _, remedy := range remedies {
		if remedy.Automatic() {
			answers = append(answers, remedy)
			continue
		}
		key, choices := choicesOf(remedy)
		if len(choices) > 0 {
			answers = slices.DeleteFunc(answers, func(answer fault.Remedy) bool { return answer.Settings[0].Key == key })
		}
		for _, choice := range choices {
			answers = append(answers, fault.Set(cmp.Or(choice.Label, choice.Value), key, choice.Value))
		}
	}
	return answers
}

// choicesOf returns the parser setting that a remedy leaves to the person, and the values that it has.
func choicesOf(remedy fault.Remedy) (key string, choices []option.Item) {
	for _, field := range format.Options {
		key = parserPrefix + field.Name
		if slices.Equal(remedy.Settings, []fault.Setting{{Key: key}}) {
			return key, field.Choices
		}
	}
	return "", nil
}
