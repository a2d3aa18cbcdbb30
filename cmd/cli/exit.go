package cli

import "fmt"

// ExitStatus ends a command that has said all there is to say, and whose status is its answer.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }
