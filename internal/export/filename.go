package export

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tiptoe/tiptoe/filters"
)

// These keep a name within 200 bytes, which leaves 60 of Windows' 260 for the
// folder that it is in.
const (
	longestPart    = 80
	longestFolders = 100
)

// fileName returns the slash-separated name of the Markdown file of a clean URL.
//
// A name is plain if the URL can be read back from it, and then it is all
// lower-case ASCII. Any other ends with "~" and a digest of the URL. So no two
// URLs share a name, whatever a file system takes to be the same letter.
func fileName(address string) string {
	path, query, hasQuery := strings.Cut(filters.RequestTarget(address), "?")
	_, route, hasRoute := strings.Cut(address, "#")
	if hasRoute { // It is named as a path under its document.
		path = strings.TrimSuffix(path, "/") + "/" + strings.TrimLeft(route, "!/")
	}
	segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
	last := segments[len(segments)-1]

	folders, plain := siteFolder(address)
	for _, segment := range segments[:len(segments)-1] {
		folder := folderName(segment)
		if len(folders)+len(folder) >= longestFolders {
			plain = false
			break
		}
		folders += "/" + folder
		plain = plain && spells(folder, segment)
	}

	stem := cmp.Or(last, "index")
	if hasQuery {
		stem += "-" + query
	}
	name := slug(stem)
	if !plain || !spells(name, stem) || hasQuery || hasRoute || last == "index" {
		digest := sha256.Sum256([]byte(address))
		name += fmt.Sprintf("~%x", digest[:8])
	}
	return folders + "/" + name + ".md"
}

// siteFolder names an origin by its host, then "+http" unless it is https, then
// "+" and its port if it has one.
func siteFolder(address string) (name string, plain bool) {
	host, origin := filters.Host(address), filters.Origin(address)
	name = folderName(host)
	plain = spells(name, host)
	if strings.HasPrefix(origin, "http:") {
		name += "+http"
	}
	if _, port, ok := strings.Cut(origin[strings.LastIndex(origin, host)+len(host):], ":"); ok {
		name += "+" + port
	}
	return name, plain
}

// folderName never ends as a file's name does, lest the two collide.
func folderName(segment string) string {
	name := slug(segment)
	if stem, ok := strings.CutSuffix(name, ".md"); ok {
		return stem + "-md"
	}
	return name
}

func spells(name, segment string) bool {
	return name == segment && utf8.RuneCountInString(name) == len(name)
}

// slug makes part of a URL into a name that every system allows, and that
// is neither hidden nor taken for a command's option.
func slug(segment string) string {
	if decoded, err := url.PathUnescape(segment); err == nil {
		segment = decoded
	}
	name := strings.Join(strings.FieldsFunc(strings.ToLower(segment), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("._-", r)
	}), "-")
	name = strings.TrimLeft(name, ".-")
	if isDevice(name) {
		name = "_" + name
	}
	if len(name) > longestPart {
		name = strings.ToValidUTF8(name[:longestPart], "")
	}
	return cmp.Or(strings.TrimRight(name, "."), "_")
}

// isDevice reports whether Windows reserves a name, as it does with any extension.
func isDevice(name string) bool {
	switch stem, _, _ := strings.Cut(name, "."); stem {
	case "con", "prn", "aux", "nul":
		return true
	default:
		return len(stem) == 4 && (stem[:3] == "com" || stem[:3] == "lpt") && '0' <= stem[3] && stem[3] <= '9'
	}
}
