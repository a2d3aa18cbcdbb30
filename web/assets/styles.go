package assets

import (
	"path"
	"strings"
	"sync"
)

const mainStyles = "static/css/main.css"

// joinedStyles has each file that main.css imports in that line's place, which saves a browser a request for each.
var joinedStyles = sync.OnceValue(func() (joined []byte) {
	main, _ := files.ReadFile(mainStyles) // it is embedded
	for line := range strings.Lines(string(main)) {
		name := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(line), `@import "`), `";`)
		content, err := files.ReadFile(path.Join(path.Dir(mainStyles), name))
		if err != nil {
			content = []byte(line)
		}
		joined = append(joined, content...)
	}
	return joined
})
