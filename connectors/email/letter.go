package email

import (
	"cmp"
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/wneessen/go-mail"

	"sluice/connectors"
	"sluice/db/fault"
	"sluice/db/record"
)

const (
	bodyRows       = 50
	bodyCellLength = 200
	// maxAttachmentBytes grows by a third in a letter, and most servers take 25 MB.
	maxAttachmentBytes = 15 << 20
)

// body is what a letter shows of a result.
type body struct {
	Message, Count, Link string
	Header               []cell
	Rows                 [][]cell
}

type cell struct {
	Text     string
	IsNumber bool
}

// page has its styles inline, since mail programs drop the others.
var page = template.Must(template.New("").Parse(`<div style="font:14px/1.4 system-ui,sans-serif">
{{- if .Message}}<p style="white-space:pre-wrap">{{.Message}}</p>{{end -}}
<table style="border-collapse:collapse"><tr>
{{- range .Header}}<th align="{{if .IsNumber}}right{{else}}left{{end}}" style="padding:4px 12px;border-bottom:2px solid #999">{{.Text}}</th>{{end -}}
</tr>
{{range .Rows}}<tr>
{{- range .}}<td align="{{if .IsNumber}}right{{else}}left{{end}}" style="padding:4px 12px;border-bottom:1px solid #ddd">{{.Text}}</td>{{end -}}
</tr>
{{end -}}
</table><p>{{.Count}}{{if .Link}} <a href="{{.Link}}">Open in Sluice</a>{{end}}</p></div>`))

var notInFileName = regexp.MustCompile(`[^\pL\pN]+`)

func compose(sender Sender, delivery connectors.Delivery) (*mail.Msg, error) {
	values, date := sender.Options, delivery.Time.Format(time.DateOnly)
	letter, err := sender.NewLetter(values.List(To.Name), cmp.Or(values[subjectOption], delivery.Title+", "+date))
	if err != nil {
		return nil, err
	}
	shown, err := bodyOf(values[messageOption], delivery)
	if err != nil {
		return nil, err
	}
	letter.SetBodyString(mail.TypeTextPlain, shown.text())
	if err := letter.AddAlternativeHTMLTemplate(page, shown); err != nil {
		return nil, err
	}
	format := values[attachmentOption]
	if format == noAttachment {
		return letter, nil
	}
	file, err := delivery.File(connectors.FileFormat{Name: format, ForSpreadsheets: true})
	if err != nil {
		return nil, err
	}
	if file.Size() > maxAttachmentBytes {
		return nil, fault.New(fault.TooLarge, "the attachment would take %s, and the limit is %s; select fewer rows, or export a file",
			humanize.IBytes(uint64(file.Size())), humanize.IBytes(maxAttachmentBytes))
	}
	name := notInFileName.ReplaceAllString(fmt.Sprintf("%.60s ", delivery.Title), "-")
	letter.AttachReadSeeker(strings.TrimPrefix(name, "-")+date+"."+format, file)
	return letter, nil
}

func bodyOf(message string, delivery connectors.Delivery) (body, error) {
	rows, err := delivery.Head(bodyRows)
	shown := body{Message: message, Count: delivery.Count(len(rows)), Link: delivery.Link}
	for _, column := range delivery.Columns {
		shown.Header = append(shown.Header, cell{Text: column.Name, IsNumber: column.Type == record.Long || column.Type == record.Double})
	}
	for _, row := range rows {
		cells := make([]cell, len(row))
		for i, value := range row {
			text := fmt.Sprintf("%.*s", bodyCellLength, value.Text)
			if text != value.Text {
				text += "…"
			}
			cells[i] = cell{Text: text, IsNumber: shown.Header[i].IsNumber}
		}
		shown.Rows = append(shown.Rows, cells)
	}
	return shown, err
}

// text is for mail programs that show no HTML.
func (b body) text() string {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range append([][]cell{b.Header}, b.Rows...) {
		for _, cell := range row {
			fmt.Fprint(columns, strings.Join(strings.Fields(cell.Text), " "), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // A builder takes everything.
	return strings.TrimSpace(b.Message + "\n\n" + table.String() + "\n" + b.Count + "\n" + b.Link)
}
