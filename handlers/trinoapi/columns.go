package trinoapi

import (
	"math"

	"sluice/db/sql/plan"
	"sluice/db/sql/types"
	"sluice/jobs/query/metadata"
)

type column struct {
	Name      string    `json:"name"`
	Type      string    `json:"type"`
	Signature signature `json:"typeSignature"`
}

type signature struct {
	RawType   string     `json:"rawType"`
	Arguments []argument `json:"arguments"`
}

// argument holds an int, a signature or a field, as its Kind says.
type argument struct {
	Kind  string `json:"kind"`
	Value any    `json:"value"`
}

type field struct {
	Name      fieldName `json:"fieldName,omitzero"`
	Signature signature `json:"typeSignature"`
}

type fieldName struct {
	Name string `json:"name"`
}

// describeColumns never returns nil, since the JDBC driver wants a list even of a statement without a result.
func describeColumns(columns []plan.Column) []column {
	described := make([]column, len(columns))
	for i, c := range columns {
		described[i] = column{Name: c.Name, Type: metadata.TypeName(c.Type), Signature: signatureOf(metadata.Declared(c.Type))}
	}
	return described
}

func signatureOf(t types.Type) signature {
	arguments := []argument{}
	switch t.Kind {
	case types.Varchar:
		arguments = append(arguments, argument{"LONG", math.MaxInt32})
	case types.Decimal:
		arguments = append(arguments, argument{"LONG", metadata.DecimalSize}, argument{"LONG", t.Digits})
	case types.Timestamp, types.Zoned:
		arguments = append(arguments, argument{"LONG", t.Digits})
	case types.Array, types.Map:
		for _, inner := range t.Args {
			arguments = append(arguments, argument{"TYPE", signatureOf(inner)})
		}
	case types.Row:
		for _, inner := range t.Args {
			arguments = append(arguments, argument{"NAMED_TYPE", field{fieldName{inner.Field}, signatureOf(inner)}})
		}
	}
	return signature{RawType: t.Kind.String(), Arguments: arguments}
}
