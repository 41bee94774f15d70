package export

import (
	"io/fs"
	"math/rand/v2"
	"path"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/tiptoe/tiptoe/filters"
)

// Folders that users have exported depend on these names staying as they are.
func TestFileNames(t *testing.T) {
	digest := regexp.MustCompile(`~[0-9a-f]{16}`)
	for address, want := range map[string]string{
		"https://a.test/":                   "a.test/index.md",
		"https://a.test/#/guide/soil":       "a.test/guide/soil~.md",
		"https://a.test/app.html#!a":        "a.test/app.html/a~.md",
		"https://a.test/index":              "a.test/index~.md",
		"https://a.test/lib/__main__.html":  "a.test/lib/__main__.html.md",
		"http://a.test:8080/a/":             "a.test+http+8080/a/index.md",
		"https://[2001:db8::1]:8443/a":      "2001-db8-1+8443/a~.md",
		"https://a.test/Guide?page=2":       "a.test/guide-page-2~.md",
		"https://a.test/%D0%AF/%E9%A3%8E":   "a.test/я/风~.md",
		"https://a.test/..%2F..%2Fescape":   "a.test/escape~.md",
		"https://a.test/.git/a.md/nul.html": "a.test/git/a-md/_nul.html~.md",
	} {
		if got := fileName(address); digest.ReplaceAllString(got, "~") != want {
			t.Errorf("%s is named %s, want %s", address, got, want)
		}
	}
}

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	origins := strings.Fields("https://a.test http://a.test https://a.test. https://a.test:1 https://a.test+1 https://con https://a.md http://p:80 https://[::1] https://1-1")
	pieces := strings.Fields(`/ / / / #/ #! a A . .md index - _ ~ ? é e%CC%81 ß ss K %E2%84%AA %2F %5C %2e%2e %00 %20 %61 % %FF : * | con COM1 lpt¹ 风`)
	pieces = append(pieces, strings.Repeat("x", 79), strings.Repeat("风", 30))
	unsafe := regexp.MustCompile(`(?i)[<>:"\\|?*\x00-\x20]|\.(/|$)|(^|/)([.-]|(con|prn|aux|nul|(com|lpt)[0-9¹²³])([./]|$))`)
	owners, folders := map[string]string{}, map[string]bool{}
	random := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		typed := origins[random.IntN(len(origins))] + "/"
		for range random.IntN(7) {
			typed += pieces[random.IntN(len(pieces))]
		}
		address, ok := filters.Clean(typed)
		if !ok {
			continue
		}
		address += filters.FragmentRoute(typed)
		name := fileName(address)
		if !fs.ValidPath(name) || unsafe.MatchString(name) || len(name) > 200 {
			t.Fatalf("%s has the unsafe name %q", address, name)
		}
		folded := cases.Fold().String(norm.NFKD.String(name))
		if owner, taken := owners[folded]; taken && owner != address {
			t.Fatalf("%s and %s are both named %q", owner, address, folded)
		}
		owners[folded] = address
		for folder := path.Dir(folded); folder != "."; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	for folder := range folders {
		if owner, taken := owners[folder]; taken {
			t.Errorf("%q is both a folder and the file of %s", folder, owner)
		}
	}
}
