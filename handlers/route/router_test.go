package route_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/route"
)

func TestARouteThatWritesMustDeclareAnAction(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("the route was registered")
		}
	}()
	route.NewRouter(echo.New()).Group(route.API, "").POST("/things", echo.NotFoundHandler, route.Editor)
}

func TestTheRoleIsCheckedBeforeTheHandler(t *testing.T) {
	router := route.NewRouter(echo.New())
	router.Group(route.API, "").GET("/things", func(echo.Context) error {
		t.Error("the handler ran for nobody")
		return nil
	}, route.Viewer)
	router.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/things", nil))
}

func TestAnAddressFindsItsPolicy(t *testing.T) {
	router := route.NewRouter(echo.New())
	group := router.Group(route.Console, "/things")
	group.GET("/:name", echo.NotFoundHandler, route.Viewer)
	group.GET("/settings", echo.NotFoundHandler, route.Admin)
	for address, want := range map[string]catalog.Role{
		"/things/a%2Fb?q=/x": catalog.Viewer, "/things/settings#top": catalog.Admin, "https://example.com/things/settings": "", "": "",
	} {
		if got := router.Find(http.MethodGet, address).Role; got != want {
			t.Errorf("%q needs %q, want %q", address, got, want)
		}
	}
}
