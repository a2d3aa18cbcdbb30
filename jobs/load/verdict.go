package load

import (
	"context"
	"errors"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
)

// Case is a load and its table, as the verdict sees them: inside the transaction
// just before the commit, or at the end of a preview.
type Case struct {
	Request Request
	// Database and Table are as they were before the load. Either is nil if it did not exist.
	Database *storage.Database
	Table    *storage.Table
	// Read counts the rows that were read, before the table had its say.
	Read record.Counts
	// Entry is what the ledger would record. A preview fills in Mode, Counts, RowsBefore, RowsAfter and Added.
	Entry storage.Entry
	// Sampled says that a preview saw only some of the input, so the counts are too low.
	Sampled bool
	// Rows reads the database as the load would leave it. It is nil in a preview, and on Trino.
	Rows *storage.Uncommitted

	afterCommit []func()

	pass        *pass
	firstReject *record.Reject
	// keys is set by a preview of a merge, which has tallied them as it went.
	keys *keyTally
	// keysUnknown says that the load was to follow deletions and could not.
	keysUnknown bool
}

// AfterCommit has a function called if the load commits, while it still has the database's writer.
func (c *Case) AfterCommit(f func()) { c.afterCommit = append(c.afterCommit, f) }

// Rule looks at a case for one kind of risk, and returns nil if there is none.
type Rule func(ctx context.Context, c *Case) (*Risk, error)

// RiskKind tells risks apart, for code that must.
type RiskKind string

const (
	HeldFile      RiskKind = "held_file"
	HeldRows      RiskKind = "held_rows"
	AllInvalid    RiskKind = "all_invalid"
	EmptyFile     RiskKind = "empty_file"
	UnknownField  RiskKind = "unknown_field"
	ColumnRenamed RiskKind = "column_renamed"
	OtherColumns  RiskKind = "other_columns"
	DayCounts     RiskKind = "day_counts"
	DatesAsTime   RiskKind = "dates_as_time"
	RepeatedKey   RiskKind = "repeated_key"
	PartReplaces  RiskKind = "part_replaces"
	RemovesMost   RiskKind = "removes_most"
	DeletesMissed RiskKind = "deletes_missed"
	ColumnsGone   RiskKind = "columns_gone"
)

// Level is what a risk does to its load.
type Level int

const (
	// Refuse stops a load that cannot be right as it is.
	Refuse Level = iota
	// Ask stops a load that is right only if a person says so, through one of the remedies.
	Ask
	// Flag lets a load that is right commit, and reports a fact that someone should know.
	Flag
)

// Risk is one finding of the verdict. As an error, it is what stopped a load.
type Risk struct {
	Kind  RiskKind
	Level Level
	// Note is a sentence without its full stop, and the ways on.
	Note fault.Note
}

func (r *Risk) Error() string { return r.Note.Text }

func (r *Risk) Cause() fault.Cause { return r.Note.Cause }

func newRisk(kind RiskKind, level Level, format string, args ...any) *Risk {
	return &Risk{Kind: kind, Level: level, Note: fault.Notef(format, args...)}
}

func (r *Risk) withRemedy(remedies ...fault.Remedy) *Risk {
	r.Note = r.Note.WithRemedy(remedies...)
	return r
}

// stop is the error of a load that the risk keeps from committing.
func (r *Risk) stop() error {
	kind := fault.Invalid
	if r.Level == Ask {
		kind = fault.Unconfirmed
	}
	return fault.New(kind, "%w. Nothing was loaded", r).WithRemedy(r.Note.Remedies...)
}

// StoppedBy reports whether an error is the verdict's, for a kind of risk.
func StoppedBy(err error, kind RiskKind) bool {
	risk, found := errors.AsType[*Risk](err)
	return found && risk.Kind == kind
}

// rules hold for every load. Those that explain others come first.
var rules = []Rule{
	everyRowInvalid,
	emptyFileReplaces,
	renamedColumn,
	otherColumns,
	replacedByOther,
	dayCounts,
	datesAsTime,
	unknownField,
	repeatedKey,
	filesShareRows,
	skippedRowsGainAField,
	recordsRepeat,
	recordsChanged,
	exportComesBack,
	laterExport,
	partReplacesWhole,
	removesMost,
	deletesMissed,
	columnsGone,
}

// Verdict is what the rules found. The load commits unless Stop is set.
type Verdict struct {
	Stop  *Risk
	Flags []*Risk

	afterCommit []func()
}

// judge gives the one verdict on a load, whichever way it came. It ends at the first risk that stops it.
func judge(ctx context.Context, c *Case) (Verdict, error) {
	var verdict Verdict
	for _, rule := range slices.Concat(c.Request.Rules, rules) {
		risk, err := rule(ctx, c)
		if err != nil {
			return verdict, err
		}
		if risk == nil {
			continue
		}
		if risk.Level != Flag {
			verdict.Stop = risk
			break
		}
		verdict.Flags = append(verdict.Flags, risk)
	}
	verdict.afterCommit = c.afterCommit
	return verdict, nil
}

// committed does what the rules have left for after the commit, and reports the flags.
func (v Verdict) committed(log logger) {
	for _, f := range v.afterCommit {
		f()
	}
	v.tell(log)
}

// tell reports the flags.
func (v Verdict) tell(log logger) {
	for _, risk := range v.Flags {
		log.Flag(fault.Notef("%s.", risk).WithRemedy(risk.Note.Remedies...))
	}
}
