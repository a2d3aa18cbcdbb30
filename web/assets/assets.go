// Package assets embeds the console's styles, scripts and logo.
package assets

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"
)

//go:embed static
var files embed.FS

// Version changes whenever any asset does. It is a folder in every asset's
// address, so that relative imports are versioned too.
var Version = digest(files)

// Handler serves /assets/<version>/<file>.
func Handler() http.Handler { return gzhttp.GzipHandler(http.HandlerFunc(serve)) }

func serve(w http.ResponseWriter, r *http.Request) {
	version, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/assets/"), "/")
	name = path.Join("static", name)
	if info, err := fs.Stat(files, name); err != nil || info.IsDir() {
		http.NotFound(w, r)
		return
	}
	// A page from before an upgrade gets today's file, which must not be kept under the old address.
	caching := "no-store"
	if version == Version {
		caching = "public, max-age=31536000, immutable"
	}
	w.Header().Set("Cache-Control", caching)
	if name == mainStyles {
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(joinedStyles()))
		return
	}
	http.ServeFileFS(w, r, files, name)
}

func digest(tree fs.FS) string {
	hash := sha256.New()
	// Reading embedded files cannot fail.
	_ = fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := fs.ReadFile(tree, name)
		fmt.Fprintf(hash, "%s %d %s", name, len(content), content)
		return nil
	})
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
}
