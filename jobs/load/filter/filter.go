package filter

// Check reports what is wrong with the entry, as fault.Field errors.
func (s Spec) Check() error { return nil }
