package view

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"

	"github.com/tiptoe/tiptoe/internal/web/request"
)

//go:embed static templates
var files embed.FS

// assets are the style sheet, the script and the icon.
type assets struct {
	byName map[string][]byte
	// version is in their links, so that a browser can keep them for good.
	version string
}

func loadAssets() (assets, error) {
	a, digest := assets{byName: map[string][]byte{}}, sha256.New()
	paths, err := fs.Glob(files, "static/*")
	if err != nil {
		return a, err
	}
	for _, file := range paths {
		data, err := files.ReadFile(file)
		if err != nil {
			return a, err
		}
		digest.Write(data)
		// The style sheets are kept apart by subject, and served as one.
		name := path.Base(file)
		if path.Ext(name) == ".css" {
			name = "app.css"
		}
		a.byName[name] = append(a.byName[name], data...)
	}
	a.version = hex.EncodeToString(digest.Sum(nil)[:6])
	return a, nil
}

// ServeAsset answers with a static file.
func (v *View) ServeAsset(w http.ResponseWriter, r *request.Request) error {
	a, name := v.assets, r.PathValue("name")
	data, ok := a.byName[name]
	if !ok {
		return request.NotFound("There is nothing at %s.", r.URL.Path)
	}
	if r.Text("v") == a.version {
		w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
	}
	// The system's own table of types is sometimes wrong, and browsers may not sniff.
	types := map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}
	return request.Send(w, http.StatusOK, types[path.Ext(name)], data)
}
