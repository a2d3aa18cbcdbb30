package load

import "sluice/db/fault"

// AppendEveryRun is the remedy for a warning that runs may append the same rows again.
var AppendEveryRun = fault.Set("Add each run's rows on purpose", "out.force", "true")
