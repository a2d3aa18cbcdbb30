// Package access says who is acting and decides what they may do.
package access

import (
	"slices"

	"sluice/db/catalog"
	"sluice/db/fault"
)

// Actor is whoever a call is made for. The zero Actor is nobody.
type Actor struct {
	catalog.Principal
	Email string
	Role  catalog.Role
	// ImportOnly marks a call made with a key that only sends rows.
	ImportOnly bool
	// Closed names the restricted databases of which the actor is no member.
	Closed []string
}

// Owner is the data directory's owner, acting through a command.
var Owner = Actor{Principal: catalog.Principal{UserID: catalog.OwnerUserID, Local: true}, Email: "owner", Role: catalog.Admin}

// Action is something that needs permission.
type Action int

const (
	// Read is looking at data, sources and jobs, and running queries.
	Read Action = iota
	// Write is changing data and sources, and running loads.
	Write
	// Create is Write to a database that is made if it is missing.
	Create
	// Use is working with someone's own thing, such as an upload or a key. Admins may use anyone's.
	Use
	// Connect is reaching a service with stored credentials. Unless they are
	// shared, not even an admin may use another member's.
	Connect
	// Administer is changing settings and people, and naming private addresses and folders.
	Administer
	// ReadAnyPath is naming any file of this machine as a source.
	ReadAnyPath
	// Impersonate is making a key or choosing a password for someone else.
	Impersonate
)

// Object is what an action is done to; the zero Object is Sluice as a whole.
type Object struct {
	Database string
	OwnerID  int64
	// Shared opens an owned thing to every member.
	Shared bool
}

// Database is the object for a database and all that touches it.
func Database(name string) Object { return Object{Database: name} }

// OwnedBy is the object for something that belongs to a user.
func OwnedBy(userID int64) Object { return Object{OwnerID: userID} }

// May is the one place where permission is decided. To those who are not its
// members, a restricted database does not exist.
func (a Actor) May(action Action, object Object) error {
	admin := a.Role == catalog.Admin && !a.ImportOnly
	own := object.OwnerID == a.UserID || object.Shared
	// Whoever has the directory has every secret, and what they save there is for its admins.
	inherited := admin && (a.UserID == catalog.OwnerUserID || object.OwnerID == catalog.OwnerUserID)
	switch {
	case a.UserID == 0:
		return fault.New(fault.Unauthenticated, "sign in first")
	case action == ReadAnyPath && !a.Local:
		return fault.New(fault.Forbidden, "only the data directory's owner may name any local path")
	case action == Impersonate && !a.Local:
		return fault.New(fault.Forbidden, "only the data directory's owner may do this for someone else").
			WithRemedy(fault.Do("Do it on the server", fault.RunOnServer, fault.Target{}))
	case action == Administer && !admin:
		return fault.New(fault.Forbidden, "%s is not allowed to do this; ask an admin", a.Email)
	case (action == Write || action == Create || action == Connect) && a.Role != catalog.Admin && a.Role != catalog.Editor:
		return fault.New(fault.Forbidden, "%s is a viewer, and so is not allowed to do this; ask an admin", a.Email)
	case action == Use && !own && !admin, action == Connect && !own && !inherited:
		return fault.New(fault.Forbidden, "this belongs to someone else, so %s is not allowed to use it", a.Email)
	case action == Create && slices.Contains(a.Closed, object.Database):
		return fault.New(fault.Forbidden, "the database name '%s' is restricted, so %s is not allowed to use it; choose another, or ask an admin", object.Database, a.Email)
	case slices.Contains(a.Closed, object.Database):
		return fault.New(fault.NotFound, "Database '%s' does not exist", object.Database)
	}
	return nil
}

// Can is May as a yes or no.
func (a Actor) Can(action Action, object Object) bool { return a.May(action, object) == nil }

// Hide turns a refusal that names a restricted database into the error for a
// thing that does not exist. what is worded as the catalog words it.
func Hide(refusal error, what string) error {
	if fault.KindOf(refusal) == fault.NotFound {
		return fault.New(fault.NotFound, "%s does not exist", what)
	}
	return refusal
}
