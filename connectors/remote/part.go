package remote

import (
	"io"

	"sluice/connectors"
)

// WritePart adds one part to a spool, or nothing if write fails, which makes
// it safe in a handler that Do may call again.
func WritePart(spool connectors.Spool, name string, write func(io.Writer) error) error {
	part, err := spool.Create(name)
	if err != nil {
		return err
	}
	defer part.Discard()
	if err := write(part); err != nil {
		return err
	}
	return part.Close()
}
