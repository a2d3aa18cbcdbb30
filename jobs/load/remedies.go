package load

import (
	"fmt"

	"sluice/db/fault"
	"sluice/db/record"
)

// AppendEveryRun is the remedy for a warning that runs may append the same rows again.
var AppendEveryRun = fault.Set("Add each run's rows on purpose", "out.force", "true")

// LoadAnyway answers a question of the verdict for one run.
var LoadAnyway = fault.Set("Load it anyway", "out.force", "true").ForOneRun()

var mergeOnAKey = fault.Set("Merge on a key", "out.mode", string(record.Merge)).And("out.merge_keys", "")

func undoFirst(job int64) fault.Remedy {
	return fault.Do(fmt.Sprintf("Undo job %d first", job), fault.UndoJob, fault.Target{Job: job})
}
