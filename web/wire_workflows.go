package web

func (w *wiring) wireWorkflows() {}
