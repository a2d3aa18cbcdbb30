package workbench_test

import (
	"fmt"
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

func TestAWideTableHasShorterPages(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	var names []string
	for i := range 499 { // and time
		names = append(names, fmt.Sprint("c", i))
	}
	server.SaveCSVSource(t, "wide", "", strings.Join(names, ",")+"\n"+strings.Repeat(strings.Repeat("1,", 498)+"1\n", 30))
	server.RunSource(t, "wide")
	server.Admin(t).Get("/databases/shop/wide").Expect(t, 200, "20 of 30 rows", "/databases/shop/wide?after=")
}
