package record

import (
	"strings"

	"github.com/dustin/go-humanize"
)

// Counts accounts for every row of a load: Read = Loaded + Rejected + Skipped.
type Counts struct {
	Read     int64 `json:"read"`
	Loaded   int64 `json:"loaded"`
	Rejected int64 `json:"rejected"`
	Skipped  int64 `json:"skipped"`

	// Changed loaded rows overwrote one of the table's, and Unchanged ones were there already. The rest were added.
	Changed   int64 `json:"changed,omitempty"`
	Unchanged int64 `json:"unchanged,omitempty"`
	// Deleted counts the table's rows that a merge removed, since the source no longer has them.
	Deleted int64 `json:"deleted,omitempty"`

	// Skipped rows were NotData, such as a title or totals; Seen by an earlier run;
	// Superseded by a later row with their key; Ignored by a trigger on the table; or of a person who was Erased.
	NotData    int64 `json:"not_data,omitempty"`
	Seen       int64 `json:"seen,omitempty"`
	Superseded int64 `json:"superseded,omitempty"`
	Ignored    int64 `json:"ignored,omitempty"`
	Erased     int64 `json:"erased,omitempty"`

	// Blanked rows were of a person who was erased, and lost some values.
	Blanked int64 `json:"blanked,omitempty"`
}

// Added counts the loaded rows that were new to the table.
func (c Counts) Added() int64 { return c.Loaded - c.Changed - c.Unchanged }

// Supersede counts so many of the loaded rows as skipped, since their key came again.
func (c *Counts) Supersede(rows int64) {
	c.Loaded -= rows
	c.Skipped += rows
	c.Superseded += rows
}

// SkipSeen counts so many of the loaded rows as skipped, since an earlier run loaded them.
func (c *Counts) SkipSeen(rows int64) {
	c.Loaded -= rows
	c.Skipped += rows
	c.Seen += rows
}

// Ignore counts so many of the loaded rows as skipped, since a trigger dropped them.
func (c *Counts) Ignore(rows int64) {
	c.Loaded -= rows
	c.Skipped += rows
	c.Ignored += rows
}

// Erase counts so many rows as skipped, since they are of a person who was erased.
func (c *Counts) Erase(rows int64) {
	c.Skipped += rows
	c.Erased += rows
}

// Compared reports whether the load did anything else than add its rows.
func (c Counts) Compared() bool { return c.Changed+c.Unchanged+c.Deleted > 0 }

// Summary accounts for the rows, with what became of those loaded and why any were skipped.
func (c Counts) Summary() string {
	loaded, skipped := humanize.Comma(c.Loaded)+" loaded", humanize.Comma(c.Skipped)+" skipped"
	if c.Compared() {
		loaded += " (" + c.Fates() + ")"
	}
	if why := c.WhySkipped(); why != "" {
		skipped += " (" + why + ")"
	}
	return strings.Join([]string{humanize.Comma(c.Read) + " read", loaded, humanize.Comma(c.Rejected) + " rejected", skipped}, ", ")
}

// Fates says what became of the loaded rows, such as "2 added, 0 changed, 1,500 unchanged".
func (c Counts) Fates() string {
	fates := humanize.Comma(c.Added()) + " added, " + humanize.Comma(c.Changed) + " changed, " + humanize.Comma(c.Unchanged) + " unchanged"
	if c.Deleted > 0 {
		fates += ", " + humanize.Comma(c.Deleted) + " deleted"
	}
	return fates
}

// WhySkipped gives the reasons, such as "2 loaded by an earlier run, 1 not data".
func (c Counts) WhySkipped() string {
	var reasons []string
	add := func(rows int64, reason string) {
		if rows > 0 {
			reasons = append(reasons, humanize.Comma(rows)+" "+reason)
		}
	}
	add(c.Seen, "loaded by an earlier run")
	add(c.Superseded, "followed by a row with the same key")
	add(c.Ignored, "ignored by a trigger on the table")
	add(c.Erased, "of erased people")
	add(c.NotData, "not data")
	return strings.Join(reasons, ", ")
}

// Plus returns the counts of two loads together.
func (c Counts) Plus(other Counts) Counts {
	return Counts{
		Read: c.Read + other.Read, Loaded: c.Loaded + other.Loaded, Rejected: c.Rejected + other.Rejected, Skipped: c.Skipped + other.Skipped,
		Changed: c.Changed + other.Changed, Unchanged: c.Unchanged + other.Unchanged, Deleted: c.Deleted + other.Deleted,
		NotData: c.NotData + other.NotData, Seen: c.Seen + other.Seen, Superseded: c.Superseded + other.Superseded, Ignored: c.Ignored + other.Ignored,
		Erased: c.Erased + other.Erased, Blanked: c.Blanked + other.Blanked,
	}
}
