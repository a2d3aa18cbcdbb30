package respond

import (
	"encoding/base64"
	"net"
	"net/http"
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

// Cookie returns one of the console's cookies, or "".
func Cookie(c echo.Context, name string) string {
	cookie, err := c.Cookie(cookieName(c, name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// SetCookie stores a cookie that scripts cannot read. A negative age removes it.
func SetCookie(c echo.Context, name, value string, maxAge int) {
	c.SetCookie(&http.Cookie{
		Name: cookieName(c, name), Value: value, Path: "/", MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.Scheme() == "https",
	})
}

// cookieName includes the port, since browsers share cookies among a host's
// ports and a demo may run beside the real thing.
func cookieName(c echo.Context, name string) string {
	_, port, _ := net.SplitHostPort(c.Request().Host)
	return "sluice" + port + "_" + name
}
