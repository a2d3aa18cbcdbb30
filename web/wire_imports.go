package web

func (w *wiring) wireImports() {}
