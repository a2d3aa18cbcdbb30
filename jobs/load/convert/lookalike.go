package convert

import (
	"regexp"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
)

// lookalike is a kind of text that looks typed, and the reason why it is not guessed to be.
type lookalike struct {
	pattern *regexp.Regexp
	reason  string
	// remedies may be nil.
	remedies func(*Column) []fault.Remedy
}

const dateStart = `^(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}\b|\d{4}-\d\d(-\d\d|$)|(\pL+,? )?\d\d?\.?( de)?[- ]\pL{3,}\.?( de)?[- ]\d{4}\b|(\pL+,? )?\pL{3,}\.? +\d\d?,? \d\d)`

var lookalikes = []lookalike{
	{regexp.MustCompile(`^0\d+([.,]\d+)?$`), "has a leading zero, which a number would drop", (*Column).spoilerAsNumbers},
	{regexp.MustCompile(`^\+\d+$`), "has a plus sign, as a phone number does", (*Column).spoilerAsNumbers},
	{regexp.MustCompile(`^\d+[eE][-+]?\d+$`), "may be a code", (*Column).spoilerAsNumbers},
	{regexp.MustCompile(`^[-－]?[０-９][０-９.,．，]*$`), "is written in full-width digits", (*Column).spoilerAsNumbers},
	{regexp.MustCompile(`^-?[\d.,]{17,}$`), "has more digits than a number keeps", nil},
	{regexp.MustCompile(dateStart + `.*\d:\d\d.* ([A-Z]{2,4}T|[ECMP]T)\b`), "has a zone abbreviation that does not mean one offset everywhere", (*Column).inZone},
	{regexp.MustCompile(dateStart), "is not a date or time in a form that is guessed", (*Column).asTimes},
	{regexp.MustCompile(`^\d\d?:\d\d(:\d\d)?( ?[AP]M)?$`), "is a time without a date, which has no type", nil},
	{regexp.MustCompile(`^[-+]?\d[\d.,]* ?(°\pL?|‰|¢|[kKM]|[kcm]?[mgl]|lbs?|oz|m?s|min|h|[KMGT]B|kWh|pcs)$`), "has a unit, which a number would drop", nil},
	{regexp.MustCompile(`^\p{Sc}? ?\d[\d.,' ]*(?i:[DC]R)\.?$`), "is marked as a debit or a credit, whose sign depends on whose account it is", nil},
	{regexp.MustCompile(`^[-+]?\p{Sc}?\d[\d.,']*( |[.,]\d+)\pL{1,4}\.?$`), "has letters, which a number would drop", nil},
	{regexp.MustCompile(`^(?i:true|false)$`), "is stored as text in the file", (*Column).asBooleans},
	{regexp.MustCompile(`^[-+(<>~]? ?\p{Sc}? ?\d[\d.,']* ?[%\p{Sc}]?\)?$`), "is not written as a number is", nil},
}

// lookalikeOf returns the kind of a text that looks typed, or nil.
func lookalikeOf(text string) *lookalike {
	for i := range lookalikes {
		if lookalikes[i].pattern.MatchString(text) {
			return &lookalikes[i]
		}
	}
	return nil
}

// asNumbers offers whole numbers only for an example that may be one.
func (c *Column) asNumbers(example Example) []fault.Remedy {
	decimals := c.SetType("Load it as decimal numbers", record.Double)
	if strings.ContainsAny(example.Text, ".,．，") {
		return []fault.Remedy{decimals}
	}
	return []fault.Remedy{c.SetType("Load it as whole numbers", record.Long), decimals}
}

func (c *Column) spoilerAsNumbers() []fault.Remedy { return c.asNumbers(c.spoiler) }

func (c *Column) asBooleans() []fault.Remedy {
	return []fault.Remedy{c.SetType("Load it as true and false", record.Boolean)}
}

func (c *Column) asTimes() []fault.Remedy {
	return []fault.Remedy{c.SetType("Give the format of its times", record.Timestamp).And(fault.ColumnKey(c.rule.Field, "format"), "")}
}

func (c *Column) inZone() []fault.Remedy {
	return []fault.Remedy{fault.Choose("Name the file's time zone", "in.parser.default_timezone")}
}
