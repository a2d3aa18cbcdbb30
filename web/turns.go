package web

import (
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
)

// longestTurn keeps a slow page or a download from holding up the others.
const longestTurn = 25 * time.Millisecond

// takeTurns has a crowd's pages made a few at a time, in the order of their arrival.
// All at once they would meet in the catalog's pool, which serves its waiters at random.
func takeTurns(atOnce int) echo.MiddlewareFunc {
	turns := make(chan struct{}, atOnce)
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if c.Request().Method != http.MethodGet || isAPI(c.Request().URL.Path) {
				return next(c)
			}
			turns <- struct{}{}
			end := sync.OnceFunc(func() { <-turns })
			defer end()
			defer time.AfterFunc(longestTurn, end).Stop()
			return next(c)
		}
	}
}
