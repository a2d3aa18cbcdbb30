package datadir

// Parts is the folder for the parts of bulk import sessions. Its user makes it.
func (d Dir) Parts() string { return d.join("work", "parts") }
