package sqlite

import lib "modernc.org/sqlite/lib"

// ConfineUntil is Confine for a connection that has other work to do afterwards.
// Close its statements, and then call release.
func (c *Conn) ConfineUntil(limits Limits, readable func(Column) bool) (release func()) {
	const unchanged = -1
	value := lib.Xsqlite3_limit(c.tls, c.db, lib.SQLITE_LIMIT_LENGTH, unchanged)
	sql := lib.Xsqlite3_limit(c.tls, c.db, lib.SQLITE_LIMIT_SQL_LENGTH, unchanged)
	c.Confine(limits, readable)
	return func() {
		for _, function := range guardOf(c.tls).functions {
			c.undefine(function.Name)
		}
		c.Trust(true)
		c.configure(lib.SQLITE_DBCONFIG_DEFENSIVE, int32(0), uintptr(0))
		lib.Xsqlite3_limit(c.tls, c.db, lib.SQLITE_LIMIT_LENGTH, value)
		lib.Xsqlite3_limit(c.tls, c.db, lib.SQLITE_LIMIT_SQL_LENGTH, sql)
		guards.Delete(c.tls)
	}
}

func (c *Conn) undefine(function string) {
	name := c.cString(function)
	defer c.free(name)
	lib.Xsqlite3_create_function(c.tls, c.db, name, -1, lib.SQLITE_UTF8, 0, 0, 0, 0)
}
