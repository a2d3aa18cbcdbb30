package web

import (
	"context"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/cmd/client"
)

func TestAStalledClientIsDroppedAndASlowOneIsNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 8 << 20
		ended := make(chan error, 1)
		e := echo.New()
		e.Use(dropStalledClients)
		e.GET("/file", func(c echo.Context) error {
			c.Response().WriteHeader(http.StatusOK)
			_, err := c.Response().Write(make([]byte, size))
			ended <- err
			return nil
		})
		api, stop := client.InMemory(e, "key")
		defer stop() //nolint:errcheck
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()

		slow, err := api.Download(ctx, "/file")
		if err != nil {
			t.Fatal(err)
		}
		for range 8 {
			time.Sleep(longestStall / 2) // on the bubble's clock
			if _, err := io.CopyN(io.Discard, slow, size/8); err != nil {
				t.Fatal("a slow client was dropped:", err)
			}
		}
		if err := <-ended; err != nil {
			t.Fatal(err)
		}
		_ = slow.Close()

		stalled, err := api.Download(ctx, "/file")
		if err != nil {
			t.Fatal(err)
		}
		defer stalled.Close()
		began := time.Now()
		if err := <-ended; err == nil || time.Since(began) != longestStall {
			t.Errorf("the reply ended after %v with %v", time.Since(began), err)
		}
	})
}
