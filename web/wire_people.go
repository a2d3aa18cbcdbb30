package web

import "sluice/handlers/api"

func (w *wiring) wirePeople() {
	(&api.People{Accounts: w.Accounts}).Register(w.api)
}
