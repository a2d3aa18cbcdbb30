package hub

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/source"
	"sluice/views/kit"
	"sluice/views/pages"
	view "sluice/views/pages/hub"
)

func (h *Handlers) openUpload(c echo.Context) (view.NewFiles, error) {
	s, err := h.open(c)
	out := s.definition.Config.Out
	form := view.NewFiles{Source: h.rowOf(s), Mode: out.Mode, SkipsHeld: out.SkipHeldRows, UploadPath: httpio.ConsoleUploadPath}
	if err == nil && !form.Source.TakesUploads {
		err = fault.New(fault.NotFound, "'%s' does not read uploaded files", s.Name)
	}
	return form, err
}

func (h *Handlers) showUpload(c echo.Context) error {
	form, err := h.openUpload(c)
	if err != nil {
		return err
	}
	return respond.Page(c, view.UploadPage(form))
}

// runWithUploads loads the new files, unless they raise questions. Then it shows those, with the form.
func (h *Handlers) runWithUploads(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	form, err := h.openUpload(c)
	if err != nil {
		return err
	}
	refuse := func(err error) error {
		form.Error = kit.Sentence(err.Error())
		return respond.Form(c, err, view.UploadPage(form))
	}
	sent := c.Request().PostForm
	files := source.NewFiles{Uploads: sent[view.UploadsField]}
	for _, id := range files.Uploads {
		upload, err := h.Uploads.Find(ctx, actor, id)
		if err != nil {
			return refuse(err)
		}
		form.Uploaded = append(form.Uploaded, kit.Upload{ID: upload.ID, Name: upload.Name, Size: upload.Size})
	}
	if len(files.Uploads) == 0 {
		return refuse(fault.New(fault.Invalid, "add at least one file"))
	}
	// Answers go when the files that they were about do.
	if sent.Get(view.AskedOfField) == form.UploadIDs() {
		files.Answers = readAnswers(sent)
	}
	questions, err := h.Sources.Questions(ctx, actor, form.Source.ID, files)
	if err != nil {
		return refuse(err)
	}
	if len(questions) > 0 {
		form.Answered, form.Questions = answerItems(files.Answers), questionViews(questions)
		return respond.Form(c, fault.New(fault.Invalid, "the files raise questions"), view.UploadPage(form))
	}
	job, err := h.Sources.RunWithUploads(ctx, actor, form.Source.ID, files)
	if err != nil {
		return refuse(err)
	}
	return respond.Redirect(c, pages.JobPath(job.ID))
}

// readAnswers returns the remedies that a form sent back, the earlier ones first.
func readAnswers(sent url.Values) (answers []fault.Remedy) {
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		for _, value := range sent[name] {
			var answer fault.Remedy
			if strings.HasPrefix(name, view.AnswerField) && json.Unmarshal([]byte(value), &answer) == nil {
				answers = append(answers, answer)
			}
		}
	}
	return answers
}

func answerItems(answers []fault.Remedy) []option.Item {
	items := make([]option.Item, len(answers))
	for i, answer := range answers {
		value, _ := json.Marshal(answer) // A remedy is made of plain values.
		items[i] = option.Item{Value: string(value), Label: answer.Label}
	}
	return items
}

func questionViews(questions []source.Question) []view.Question {
	views := make([]view.Question, len(questions))
	for i, question := range questions {
		views[i].Field = kit.Field{Name: fmt.Sprint(view.AnswerField, ".", i), Label: kit.Sentence(question.Text)}
		views[i].Answers = answerItems(question.Answers)
		if question.Suggested {
			views[i].Field.Value, views[i].Field.Help = views[i].Answers[0].Value, "Last time's answer is chosen."
		}
	}
	return views
}
