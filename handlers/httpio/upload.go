package httpio

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"sluice/jobs/source/spool"
)

// ConsoleUploadPath is where the console sends files.
const ConsoleUploadPath = "/uploads"

// Upload is the reply to a file that was sent.
type Upload struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// ReceiveUpload streams a request's body to disk, as the file that ?name= names.
func ReceiveUpload(uploads *spool.Uploads) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := Caller(c)
		saved, err := uploads.Save(ctx, actor, c.QueryParam("name"), c.Request().ContentLength, c.Request().Body)
		if err != nil {
			return c.JSON(FailureOf(c, err))
		}
		return c.JSON(http.StatusOK, Upload{ID: saved.ID, Name: saved.Name, Size: saved.Size})
	}
}
