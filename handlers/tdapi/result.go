package tdapi

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/handlers/wire"
	"sluice/jobs/export"
	"sluice/jobs/query"
)

func (h *Handlers) jobResult(c echo.Context) error {
	p, err := wire.ReadParams(c)
	if err != nil {
		return err
	}
	format, header := cmp.Or(p.String("format"), "tsv"), p.Bool("header")
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := wire.Caller(c)
	result, err := h.Queries.Result(ctx, actor, wire.PathID(c, "job"))
	if err != nil {
		return err
	}
	defer result.Close()

	var write export.Writer
	contentType := echo.MIMETextPlainCharsetUTF8
	switch format {
	case "msgpack", "msgpack.gz":
		return sendStored(c, result, format)
	case "json":
		write, contentType, header = export.JSONArrays(c.Response()), echo.MIMEApplicationJSON, false
	case "csv":
		write = export.Delimited(c.Response(), ',')
	case "tsv":
		write = export.Delimited(c.Response(), '\t')
	default:
		return fault.Field("format", "must be tsv, csv, json, msgpack or msgpack.gz")
	}
	c.Response().Header().Set(echo.HeaderContentType, contentType)
	if header {
		if err := write(export.Header(result.Columns)); err != nil {
			return err
		}
	}
	return result.Each(write)
}

// sendStored sends the very bytes that result_size counts whenever it can, since
// clients size their ranges and progress bars by it.
func sendStored(c echo.Context, result query.Result, format string) error {
	headers := c.Response().Header()
	headers.Set(echo.HeaderContentType, echo.MIMEOctetStream)
	if format == "msgpack" {
		if !strings.Contains(c.Request().Header.Get(echo.HeaderAcceptEncoding), "gzip") {
			unzipped, err := gzip.NewReader(result.File)
			if err == nil {
				_, err = io.Copy(c.Response(), unzipped)
			}
			return err
		}
		headers.Set(echo.HeaderContentEncoding, "gzip")
	}
	headers.Set("ETag", fmt.Sprintf(`"%s-%d"`, c.Param("job"), result.Size))
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, result.File)
	return nil
}
