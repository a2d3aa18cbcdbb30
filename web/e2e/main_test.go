package e2e

import (
	"testing"

	"sluice/web/webtest/browser"
)

func TestMain(m *testing.M) { browser.Main(m) }
