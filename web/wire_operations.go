package web

func (w *wiring) wireOperations() {}
