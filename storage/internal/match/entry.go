package match

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"github.com/tiptoe/tiptoe/filters"
)

// An Entry is what the rules read of a feed's entry.
type Entry struct {
	ID       string
	IDIsLink bool
	Title    string
	Link     string
	// Summary and Content are HTML.
	Summary, Content string
	Date             time.Time
	// Pictures holds the addresses of its image and its attached pictures, and
	// Files those of its other attachments, such as audio.
	Pictures, Files []string
}

// A Fingerprint recognises an entry that has changed little. Each field is a
// hash, or zero where the entry has nothing. The hashes are part of the format.
type Fingerprint struct {
	ID    uint64 `cbor:"1,keyasint,omitempty"`
	Link  uint64 `cbor:"2,keyasint,omitempty"`
	Title uint64 `cbor:"3,keyasint,omitempty"`
	// Date is a Unix time.
	Date uint64 `cbor:"4,keyasint,omitempty"`
	// Text is of the markup, byte for byte.
	Text uint64 `cbor:"5,keyasint,omitempty"`
}

// Fingerprint returns the entry's fingerprint.
func (e Entry) Fingerprint() Fingerprint {
	f := Fingerprint{Link: LinkHash(e.Link), Title: Hash(e.Title), Text: Hash(e.Summary, e.Content)}
	if !e.Date.IsZero() {
		f.Date = uint64(e.Date.Unix())
	}
	switch {
	case e.ID == "":
		f.ID = Hash(e.Title, e.Summary, e.Content)
	case e.IDIsLink && f.Link != 0:
		f.ID = f.Link
	default:
		f.ID = Hash(withoutScheme(e.ID), "")
	}
	return f
}

// hasTime reports whether the date has a time of day. Many posts may share a bare day.
func (f Fingerprint) hasTime() bool {
	const day = 24 * 60 * 60
	return f.Date%day != 0
}

// Traits recognise an entry whose id and link have changed. They cost more than
// a fingerprint, so they are worked out only for the entries in doubt. A number
// is a hash, or zero where the entry has nothing.
type Traits struct {
	Title string `cbor:"1,keyasint,omitempty"`
	// Summary and Content are of the words that a reader sees.
	Summary uint64 `cbor:"2,keyasint,omitempty"`
	Content uint64 `cbor:"3,keyasint,omitempty"`
	// Short says that there are too few words to tell posts apart.
	Short bool `cbor:"4,keyasint,omitempty"`
	// Pictures is of all that it shows besides words. It and Files leave out
	// hosts and tokens, as Path and Slug do.
	Pictures uint64 `cbor:"5,keyasint,omitempty"`
	Files    uint64 `cbor:"6,keyasint,omitempty"`
	// Path is of the link's path and query, and Slug of their last part. With
	// no link, they are of the first file's address.
	Path uint64 `cbor:"7,keyasint,omitempty"`
	Slug uint64 `cbor:"8,keyasint,omitempty"`
	// Home says that the link is a site's home page.
	Home bool `cbor:"9,keyasint,omitempty"`
	// Stem is of the id without its fragment.
	Stem uint64 `cbor:"10,keyasint,omitempty"`
}

// shortText is the size in bytes below which a text may be a mere caption, or a footer.
const shortText = 600

// Traits returns the entry's traits.
func (e Entry) Traits() Traits {
	summary, content := readMarkup(e.Summary), readMarkup(e.Content)
	stem, _, _ := strings.Cut(e.ID, "#")
	t := Traits{
		Title: e.Title, Summary: Hash(summary.words), Content: Hash(content.words),
		Short: max(len(summary.words), len(content.words)) < shortText, Home: IsHome(e.Link), Stem: Hash(stem),
	}
	var files []string
	for _, address := range e.Files {
		files = append(files, lastPart(stablePath(address)))
	}
	t.Pictures, t.Files = Hash(e.shown(summary, content)...), Hash(files...)
	var address string
	if e.Link == "" && len(e.Files) > 0 {
		address = stablePath(e.Files[0])
	} else if !t.Home {
		address = stableLink(e.Link)
	}
	t.Path, t.Slug = Hash(address), Hash(lastPart(address))
	return t
}

// shown returns the paths of what an entry shows besides its words.
func (e Entry) shown(summary, content visible) []string {
	var addresses, adverts []string
	for _, p := range slices.Concat(summary.pictures, content.pictures) {
		if p.isAdvert(e.Link) {
			adverts = append(adverts, p.address)
		} else {
			addresses = append(addresses, p.address)
		}
	}
	if len(e.Files) == 0 { // Else the picture is a show's cover, which moves with the show.
		addresses = append(addresses, e.Pictures...)
	}
	if len(addresses) == 0 && summary.words == "" && content.words == "" {
		addresses = adverts // No post is only an advert.
	}
	if len(e.Files) == 0 && (e.Link == "" || IsHome(e.Link)) { // The links in its text are then what it is about.
		addresses = slices.Concat(addresses, summary.links, content.links)
	}
	for i, address := range addresses {
		addresses[i] = stablePath(address)
	}
	// A podcast's new host renames its episodes. Pictures and documents keep their names.
	for _, address := range e.Files {
		if name := lastPart(stablePath(address)); slices.Contains(viewedEndings, endingOf(name)) {
			addresses = append(addresses, name)
		}
	}
	return addresses
}

func (t Traits) hasWords() bool { return t.Summary != 0 || t.Content != 0 }

// sameWords allows for a feed that moves its text between summary and content.
func (t Traits) sameWords(other Traits) bool {
	switch {
	case t.Content != 0 && other.Content != 0:
		return t.Content == other.Content
	case t.Summary == other.Summary && t.Summary != 0:
		return true
	case t.Content != 0:
		return t.Content == other.Summary
	case other.Content != 0:
		return other.Content == t.Summary
	}
	return t.Summary == other.Summary
}

// sameBody reports whether the words agree and, where they say little, the pictures too.
func (t Traits) sameBody(other Traits) bool {
	return t.sameWords(other) && (!t.Short || t.Pictures == other.Pictures)
}

// Hash returns the XXH64 of the parts, or zero if all are empty.
func Hash(parts ...string) uint64 {
	var digest xxhash.Digest
	digest.Reset()
	empty := true
	for _, part := range parts {
		empty = empty && part == ""
		_, _ = digest.WriteString(part)
		_, _ = digest.WriteString("\x00")
	}
	if empty {
		return 0
	}
	return digest.Sum64()
}

func withoutScheme(address string) string {
	if rest, ok := strings.CutPrefix(address, "https://"); ok {
		return "//" + rest
	}
	if rest, ok := strings.CutPrefix(address, "http://"); ok {
		return "//" + rest
	}
	return address
}

// LinkHash ignores the scheme and tracking parameters. It keeps the fragment,
// which is all that tells apart the entries of many a changelog. Its top bits
// are the host's, so that a feed's items share a few pages of the index of links.
func LinkHash(link string) uint64 {
	clean, ok := filters.Clean(link)
	if !ok {
		return 0
	}
	_, fragment, _ := strings.Cut(link, "#")
	const ofHost = 0xffff << 48
	return Hash(filters.Host(clean))&ofHost | Hash(withoutScheme(clean), fragment)&^ofHost
}

// IsHome reports whether a link is a site's home page, which names no one article.
func IsHome(link string) bool {
	clean, ok := filters.Clean(link)
	return ok && filters.RequestTarget(clean) == "/" && !strings.Contains(link, "#")
}

// stablePath returns an address without its host, and without the parameters
// that sign it or track its reader.
func stablePath(address string) string {
	return pathWithout(address, func(name, _ string) bool { return isToken(name) })
}

// stableLink is stablePath for a post's link. It also drops values that look
// random, which in a picture's address may be all that names the picture.
func stableLink(address string) string {
	return pathWithout(address, func(name, value string) bool {
		random := len(value) >= 8 && strings.ContainsAny(value, "0123456789") && strings.ContainsFunc(value, unicode.IsLetter)
		return isToken(name) || random && !isName(name) && !meaningful.MatchString(value)
	})
}

// meaningful matches a value that has a year, a version or a file's ending, or a word and then a number.
var meaningful = regexp.MustCompile(`(^|\D)20[23]\d(\D|$)|\.\w{1,4}$|[a-z]{3}[-_]\d+$`)

func pathWithout(address string, drop func(name, value string) bool) string {
	clean, ok := filters.Clean(address)
	if !ok {
		return address
	}
	file, query, _ := strings.Cut(filters.RequestTarget(clean), "?")
	media := isMediaFile(file)
	file = strings.TrimSuffix(strings.TrimSuffix(file, "/index.html"), "/")
	for parameter := range strings.SplitSeq(query, "&") {
		// A file's own name says which it is, so its parameters are mostly signatures and sizes.
		if name, value, _ := strings.Cut(strings.ToLower(parameter), "="); name != "" && !drop(name, value) && (!media || name == "id") {
			file += "?" + strings.ReplaceAll(parameter, "/", "%2F")
		}
	}
	if _, fragment, ok := strings.Cut(address, "#"); ok {
		file += "#" + strings.ReplaceAll(fragment, "/", "%2F")
	}
	return file
}

func lastPart(stable string) string {
	return strings.TrimSuffix(stable[strings.LastIndexByte(stable, '/')+1:], ".html")
}

var (
	viewedEndings = []string{".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".svg", ".pdf"}
	playedEndings = []string{".mp3", ".m4a", ".aac", ".ogg", ".opus", ".mp4", ".webm"}
)

func endingOf(stable string) string {
	file, _, _ := strings.Cut(stable, "?")
	return strings.ToLower(path.Ext(file))
}

func isMediaFile(file string) bool {
	return slices.Contains(viewedEndings, endingOf(file)) || slices.Contains(playedEndings, endingOf(file))
}

// isName reports whether a parameter commonly says which page is meant.
func isName(name string) bool {
	return strings.HasSuffix(name, "id") && name != "sid" && name != "sessid" || slices.Contains([]string{"p", "v", "page", "post", "item", "title", "slug", "date", "url"}, name)
}

func isToken(name string) bool {
	switch name {
	case "token", "access_token", "tk", "auth", "sig", "signature", "hmac", "expires", "exp", "policy", "key-pair-id",
		"session", "sessionid", "phpsessid", "jsessionid", "nonce", "rand", "rnd", "cb", "ts", "_":
		return true
	}
	return strings.HasPrefix(name, "x-amz-") || strings.HasPrefix(name, "x-goog-")
}
