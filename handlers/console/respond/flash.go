package respond

import (
	"encoding/base64"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/views/kit"
)

const (
	flashCookie = "flash"
	// longestFlash keeps the cookie under the 4 KB that browsers store.
	longestFlash = 2000
)

func setFlash(c echo.Context, flash kit.Flash) {
	if flash.Text == "" {
		return
	}
	if len(flash.Text) > longestFlash {
		flash.Text = strings.ToValidUTF8(flash.Text[:longestFlash], "") + "…"
	}
	SetCookie(c, flashCookie, base64.URLEncoding.EncodeToString([]byte(string(flash.Tone)+":"+flash.Text)), 60)
}

func takeFlash(c echo.Context) kit.Flash {
	stored, err := base64.URLEncoding.DecodeString(Cookie(c, flashCookie))
	if err != nil || len(stored) == 0 {
		return kit.Flash{}
	}
	SetCookie(c, flashCookie, "", -1)
	tone, text, _ := strings.Cut(string(stored), ":")
	return kit.Flash{Tone: kit.Tone(tone), Text: text}
}
