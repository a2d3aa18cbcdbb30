package tdapi

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"
	"github.com/vmihailenco/msgpack/v5"

	"sluice/db/record"
	"sluice/handlers/httpio"
)

// errorRecords sends gzip without saying so, since the clients unzip it themselves.
func (h *Imports) errorRecords(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	c.Response().Header().Set(echo.HeaderContentType, echo.MIMEOctetStream)
	zipped := gzip.NewWriter(c.Response())
	encoder := msgpack.NewEncoder(zipped).SetSortMapKeys(true)
	encoder.UseCompactInts(true)
	// Close reports a failed write.
	visit := func(reject record.Reject) bool { return encoder.Encode(errorRecord(reject)) == nil }
	if err := h.Bulk.ErrorRecords(ctx, actor, sessionName(c), visit); err != nil {
		return err
	}
	return zipped.Close()
}

// errorRecord is a reject as a map, without the keys that only its neighbours had.
func errorRecord(reject record.Reject) map[string]any {
	decoder := json.NewDecoder(strings.NewReader(reject.Record))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		value = reject.Record
	}
	value = withNumbers(value)
	fields, isMap := value.(map[string]any)
	if !isMap {
		return map[string]any{"record": value}
	}
	maps.DeleteFunc(fields, func(_ string, field any) bool { return field == nil })
	return fields
}

// withNumbers makes numbers of JSON's digits, except where a double would lose some.
func withNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
		if n, err := strconv.ParseUint(v.String(), 10, 64); err == nil {
			return n
		}
		if f, err := v.Float64(); err == nil && strings.ContainsAny(v.String(), ".eE") {
			return f
		}
		return v.String()
	case []any:
		for i := range v {
			v[i] = withNumbers(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = withNumbers(v[key])
		}
	}
	return value
}
