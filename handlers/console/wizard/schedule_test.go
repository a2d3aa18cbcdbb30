package wizard_test

import (
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

func TestAPauseGoesWithItsSchedule(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	p := &person{T: t, Visitor: server.Admin(t)}
	server.SaveCSVSource(t, "stock", "0 0 29 2 *", "sku\na\n")
	p.Post("/sources/1/pause", nil)

	p.start("clone", "1")
	p.open("placement")
	p.page.Expect(t, 200, "stays so until you resume it")
	p.press("save", fields{"delay": "1h 30m"})
	p.Get("/sources/2").Expect(t, 200, `data-status="paused"`, "1 hour 30 minutes late")

	p.start("edit", "1")
	p.open("placement")
	p.press("save", fields{"repeat": "false"})
	p.Get("/sources/1").Expect(t, 200, "Repeat is off", `!data-status="paused"`)
}
