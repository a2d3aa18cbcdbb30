package xlsx

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sluice/connectors/format/object"
	"sluice/db/record"
)

// style is what a number format says a number is.
type style struct {
	date, clock, elapsed bool
	// digits is the width of a code that is shown with leading zeros.
	digits int
}

func (w *Workbook) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	if err := w.decode(part, &styles); err != nil {
		return err
	}
	custom := map[int]style{}
	for _, f := range styles.Custom {
		custom[f.ID] = customStyle(f.Code)
	}
	for _, f := range styles.Cells {
		s, ok := custom[f.ID]
		if !ok {
			s = builtInStyle(f.ID)
		}
		w.styles = append(w.styles, s)
	}
	return nil
}

// builtInStyle knows the formats that a workbook need not spell out. Those from 27 to 36 and 50 to 58 are East Asian.
func builtInStyle(id int) style {
	return style{
		date:    id >= 14 && id <= 17 || id == 22 || id >= 27 && id <= 31 || id >= 34 && id <= 36 || id >= 50 && id <= 58,
		clock:   id >= 18 && id <= 22 || id == 32 || id == 33 || id == 45 || id == 47,
		elapsed: id == 46,
	}
}

var (
	elapsedCode = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	// literals are the parts of a format that say nothing about the value.
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|standard|am/pm`)
)

func customStyle(code string) style {
	if len(code) > 1 && len(code) < 32 && strings.Trim(code, "0") == "" {
		return style{digits: len(code)}
	}
	code = strings.ToLower(code)
	letters := literals.ReplaceAllString(code, "")
	if strings.ContainsAny(letters, "#?") {
		return style{}
	}
	s := style{clock: strings.ContainsAny(letters, "hs"), elapsed: elapsedCode.MatchString(code)}
	s.date = strings.ContainsAny(letters, "dy") || strings.Contains(letters, "m") && !s.clock && !s.elapsed
	return s
}

func (w *Workbook) number(b *record.Batch, text []byte, s style) (record.Cell, error) {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return record.Cell{}, err
	}
	const lastDay = 2958465 // 31 December 9999
	if (s.date || s.clock || s.elapsed) && math.Abs(value) < lastDay+1 {
		return w.time(b, value, s), nil
	}
	if value != math.Trunc(value) {
		return record.FloatCell(value), nil
	}
	whole := int64(value)
	if math.Abs(value) >= 1<<53 {
		// The double may have lost digits that the text has.
		whole, err = strconv.ParseInt(string(text), 10, 64)
		if err != nil {
			return record.FloatCell(value), nil //nolint:nilerr // It is no long, so it stays a double.
		}
	}
	if s.digits > 0 && whole >= 0 {
		return b.Store(record.Text, fmt.Appendf(nil, "%0*d", s.digits, whole)), nil
	}
	return record.IntCell(whole), nil
}

// time reads a count of days, to the millisecond as Excel does.
func (w *Workbook) time(b *record.Batch, days float64, s style) record.Cell {
	const day = 24 * 60 * 60 * 1000
	millis := int64(math.Round(days * day))
	if s.elapsed || !s.date && days < 1 {
		sign := ""
		if millis < 0 {
			sign, millis = "-", -millis
		}
		text := fmt.Appendf(nil, "%s%02d", sign, millis/(day/24))
		return b.Store(record.Text, time.UnixMilli(millis).UTC().AppendFormat(text, ":04:05.999"))
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if w.from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days >= 1 && days < 60 {
		epoch = epoch.AddDate(0, 0, 1) // day 60 is a 29 February that 1900 did not have
	}
	layout := object.LocalTime
	if !s.clock && millis%day == 0 {
		layout = time.DateOnly
	}
	return object.Time(b, time.UnixMilli(epoch.UnixMilli()+millis), layout)
}
