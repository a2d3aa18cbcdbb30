package tdapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/handlers/httpio"
	"sluice/jobs/export/encode"
	"sluice/jobs/query"
)

func (h *Handlers) jobResult(c echo.Context) error {
	p, err := httpio.ReadParams(c)
	if err != nil {
		return err
	}
	format, header := cmp.Or(p.String("format"), "tsv"), p.Bool("header")
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	result, err := h.Queries.Result(ctx, actor, httpio.PathID(c, "job"))
	if err != nil {
		return err
	}
	defer result.Close()

	var write encode.Writer
	contentType := echo.MIMETextPlainCharsetUTF8
	switch format {
	case "msgpack", "msgpack.gz":
		return sendStored(c, result, format)
	case "json":
		write, contentType, header = encode.JSONArrays(c.Response()), echo.MIMEApplicationJSON, false
	case "csv":
		write = encode.Delimited(c.Response(), ',')
	case "tsv":
		write = encode.Delimited(c.Response(), '\t')
	default:
		return fault.Field("format", "must be tsv, csv, json, msgpack or msgpack.gz")
	}
	c.Response().Header().Set(echo.HeaderContentType, contentType)
	if header {
		if err := write(encode.Header(resultColumns(result.Columns))); err != nil {
			return err
		}
	}
	return result.Each(write)
}

// resultColumns calls an unnamed column _col0 and so on, as clients expect.
func resultColumns(columns []record.Column) []record.Column {
	columns = slices.Clone(columns)
	for i, column := range columns {
		if column.Unnamed {
			columns[i].Name = fmt.Sprint("_col", i)
		}
	}
	return columns
}

func resultSchema(columns []record.Column) string {
	names := map[record.Type]string{record.Long: "bigint", record.Boolean: "boolean", record.Double: "double"}
	schema := make([][2]string, len(columns))
	for i, column := range columns {
		schema[i] = [2]string{column.Name, cmp.Or(names[column.Type], "varchar")}
	}
	text, _ := json.Marshal(schema) // strings always encode
	return string(text)
}

// sendStored sends the very bytes that result_size counts whenever it can, since
// clients size their ranges and progress bars by it.
func sendStored(c echo.Context, result query.Result, format string) error {
	headers := c.Response().Header()
	headers.Set(echo.HeaderContentType, echo.MIMEOctetStream)
	if format == "msgpack" {
		headers.Set(echo.HeaderVary, echo.HeaderAcceptEncoding)
		if !strings.Contains(c.Request().Header.Get(echo.HeaderAcceptEncoding), "gzip") {
			unzipped, err := gzip.NewReader(result.File)
			if err == nil {
				_, err = io.Copy(c.Response(), unzipped)
			}
			return err
		}
		headers.Set(echo.HeaderContentEncoding, "gzip")
		// ServeContent leaves the length of an encoded body out, unless a range is asked for.
		headers.Set(echo.HeaderContentLength, strconv.FormatInt(result.Size, 10))
	}
	headers.Set("ETag", fmt.Sprintf(`"%s-%d"`, c.Param("job"), result.Size))
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, result.File)
	return nil
}
