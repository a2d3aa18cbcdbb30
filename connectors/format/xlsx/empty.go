package xlsx

// IsEmpty reports whether a sheet has no value in any cell.
func (w *Workbook) IsEmpty(sheet Sheet) bool { return w.rank(sheet) == 0 }
