package pages

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

var bareCommand = regexp.MustCompile(`(?:Code\("|<code>)sluice ([a-z][\w:]*)`)

// onTheServer are the commands that work only on the data directory itself.
var onTheServer = map[string]bool{"serve": true, "restore": true, "secret:rotate": true}

func TestPagesOfferNoCommandWithoutItsServer(t *testing.T) {
	err := fs.WalkDir(os.DirFS("."), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".templ") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, found := range bareCommand.FindAllStringSubmatch(string(source), -1) {
			if !onTheServer[found[1]] {
				t.Errorf("%s offers %s without -e and -k; use kit.Command or kit.InlineCommand", path, found[1])
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
