package web

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/labstack/echo/v4"
)

func TestPagesTakeTurnsAndASlowOneLosesIts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, finish, starts := time.Now(), make(chan struct{}), make(chan string, 5)
		handle := takeTurns(1)(func(c echo.Context) error {
			starts <- c.Request().URL.Path + " " + time.Since(began).String()
			if c.Request().URL.Path == "/slow" {
				<-finish
			}
			return nil
		})
		for _, path := range []string{"/slow", "/first", "/second", "/api/jobs"} {
			go func() {
				_ = handle(echo.New().NewContext(httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()))
			}()
			synctest.Wait()
		}
		got := []string{<-starts, <-starts, <-starts, <-starts}
		close(finish)
		if want := []string{"/slow 0s", "/api/jobs 0s", "/first 25ms", "/second 25ms"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
