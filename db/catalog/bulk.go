package catalog

const (
	// PerformJob checks the parts of a bulk import session.
	PerformJob JobKind = "perform"
	// CommitJob loads them.
	CommitJob JobKind = "commit"
)
