//go:build !linux

package sqlite

// writeBack has no call to make on other systems.
func (c *Conn) writeBack() (stop func()) { return func() {} }
