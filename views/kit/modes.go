package kit

import (
	"sluice/connectors/option"
	"sluice/db/record"
)

// Methods are the modes of a load, as the console calls them.
var Methods = []option.Item{
	{Value: string(record.Append), Label: "Append"},
	{Value: string(record.Replace), Label: "Always Replace"},
	{Value: string(record.ReplaceOnNewData), Label: "Replace on New Data"},
	{Value: string(record.Truncate), Label: "Truncate"},
	{Value: string(record.Merge), Label: "Merge"},
}

// MethodName is the label of a mode. No mode is append.
func MethodName(mode record.Mode) string {
	for _, method := range Methods {
		if method.Value == string(mode) {
			return method.Label
		}
	}
	return Methods[0].Label
}
