// Package access says who is acting and decides what they may do.
package access

import (
	"sluice/db/catalog"
	"sluice/db/fault"
)

// Actor is whoever a call is made for. The zero Actor is nobody.
type Actor struct {
	catalog.Principal
	Email string
	Role  catalog.Role
}

// Owner is the data directory's owner, acting through a command.
var Owner = Actor{Principal: catalog.Principal{UserID: catalog.OwnerUserID, Local: true}, Email: "owner", Role: catalog.Admin}

func actorOf(user catalog.User) Actor {
	return Actor{Principal: catalog.Principal{UserID: user.ID}, Email: user.Email, Role: user.Role}
}

// Action is something that needs permission.
type Action int

const (
	// Read is looking at data, sources and jobs, and running queries.
	Read Action = iota
	// Write is changing data and sources, and running loads.
	Write
	// Use is working with someone's own thing: an authentication, upload or key.
	Use
	// Administer is changing settings, and naming private addresses and folders.
	Administer
	// ReadAnyPath is naming any file of this machine as a source.
	ReadAnyPath
)

// Object is what an action is done to; the zero Object is Sluice as a whole.
type Object struct {
	Database string
	OwnerID  int64
}

// Database is the object for a database and all that touches it.
func Database(name string) Object { return Object{Database: name} }

// OwnedBy is the object for something that belongs to a user.
func OwnedBy(userID int64) Object { return Object{OwnerID: userID} }

// May is the one place where permission is decided.
func (a Actor) May(action Action, _ Object) error {
	switch {
	case a.UserID == 0:
		return fault.New(fault.Unauthenticated, "sign in first")
	case action == ReadAnyPath && !a.Local:
		return fault.New(fault.Forbidden, "only the data directory's owner may name any local path")
	case a.Role != catalog.Admin:
		return fault.New(fault.Forbidden, "%s is not allowed to do this; ask an admin", a.Email)
	}
	return nil
}

// Can is May as a yes or no.
func (a Actor) Can(action Action, object Object) bool { return a.May(action, object) == nil }
