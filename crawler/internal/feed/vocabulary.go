package feed

import "strings"

// A role is what an element means to a feed, whichever format or extension
// it comes from.
type role uint8

const (
	ignored role = iota

	rootRole
	channelRole
	itemRole
	groupRole // media:group, whose children count as the item's

	// These are set aside. A spare serves when the role before it is missing.
	titleRole
	spareTitleRole
	summaryRole
	spareSummaryRole
	contentRole
	publishedRole
	sparePublishedRole
	updatedRole
	idRole
	skipRole
	movedRole

	// These go to gofeed.
	guidRole
	linkRole
	enclosureRole
	authorRole
	spareAuthorRole
	categoryRole
	imageRole
	spareImageRole
	thumbnailRole
	mediaRole
	generatorRole
	ttlRole
)

func (r role) isShape() bool { return r == rootRole || r == channelRole || r == itemRole }
func (r role) isBody() bool  { return r == summaryRole || r == spareSummaryRole || r == contentRole }

// core is the vocabulary of RSS and Atom, whose elements feeds mix freely.
const core = ""

// foreign is the vocabulary of an Atom extension that declares its own default namespace.
const foreign = "#foreign"

// vocabularyOf returns the usual prefix of a namespace that is read here.
// Feeds vary the case, scheme and last slash of these names.
func vocabularyOf(namespace string) (prefix string, known bool) {
	_, name, _ := strings.Cut(strings.ToLower(strings.TrimSpace(namespace)), "://")
	switch strings.TrimRight(name, "/#") {
	case "www.w3.org/2005/atom", "purl.org/atom/ns":
		return "atom", true
	case "purl.org/rss/1.0", "my.netscape.com/rdf/simple/0.9", "channel.netscape.com/rdf/simple/0.9", "backend.userland.com/rss2":
		return core, true
	case "purl.org/rss/1.0/modules/content":
		return "content", true
	case "purl.org/dc/elements/1.1", "purl.org/dc/elements/1.0":
		return "dc", true
	case "purl.org/dc/terms":
		return "dcterms", true
	case "search.yahoo.com/mrss", "video.search.yahoo.com/mrss", "www.rssboard.org/media-rss":
		return "media", true
	case "www.itunes.com/dtds/podcast-1.0.dtd":
		return "itunes", true
	case "www.w3.org/1999/xhtml":
		return "xhtml", true
	}
	return "", false
}

// roleOf returns the role of an element, given its lower-case local name.
func roleOf(vocabulary, name string) role {
	switch vocabulary {
	case core, "atom":
		return coreRole(name)
	case "dc", "dcterms":
		return dublinCoreRole(name)
	}
	switch [2]string{vocabulary, name} {
	case [2]string{"rdf", "rdf"}:
		return rootRole
	case [2]string{"content", "encoded"}, [2]string{"xhtml", "body"}, [2]string{"yandex", "full-text"}:
		return contentRole
	case [2]string{"media", "title"}, [2]string{"itunes", "title"}:
		return spareTitleRole
	case [2]string{"media", "description"}, [2]string{"itunes", "summary"}:
		return spareSummaryRole
	case [2]string{"media", "group"}:
		return groupRole
	case [2]string{"media", "content"}:
		return mediaRole
	case [2]string{"media", "thumbnail"}:
		return thumbnailRole
	case [2]string{"itunes", "image"}:
		return spareImageRole
	case [2]string{"itunes", "author"}:
		return spareAuthorRole
	case [2]string{"itunes", "new-feed-url"}:
		return movedRole
	case [2]string{"enc", "enclosure"}:
		return enclosureRole
	}
	return ignored
}

func coreRole(name string) role {
	switch name {
	case "rss", "feed", "rdf":
		return rootRole
	case "channel":
		return channelRole
	case "item", "entry":
		return itemRole
	case "title":
		return titleRole
	case "description", "summary":
		return summaryRole
	case "content", "fullitem":
		return contentRole
	case "pubdate", "published", "issued":
		return publishedRole
	case "created", "date":
		return sparePublishedRole
	case "updated", "modified":
		return updatedRole
	case "id":
		return idRole
	case "guid":
		return guidRole
	case "link":
		return linkRole
	case "enclosure":
		return enclosureRole
	case "author":
		return authorRole
	case "category":
		return categoryRole
	case "image", "logo":
		return imageRole
	case "icon":
		return spareImageRole
	case "generator":
		return generatorRole
	case "skiphours", "skipdays":
		return skipRole
	case "ttl":
		return ttlRole
	}
	return ignored
}

func dublinCoreRole(name string) role {
	switch name {
	case "title":
		return spareTitleRole
	case "description", "abstract":
		return spareSummaryRole
	case "issued":
		return publishedRole
	case "date", "created":
		return sparePublishedRole
	case "modified":
		return updatedRole
	case "creator", "author":
		return authorRole
	case "subject":
		return categoryRole
	}
	return ignored
}

// namespaces maps the prefixes in scope to vocabularies.
type namespaces struct {
	bound map[string]string
	// shadowed holds what each declaration in scope replaced, oldest first.
	shadowed []binding
}

type binding struct{ prefix, vocabulary string }

// lookup returns a prefix's vocabulary. An undeclared prefix is taken at its word.
func (n *namespaces) lookup(prefix string) string {
	if vocabulary, ok := n.bound[prefix]; ok {
		return vocabulary
	}
	return strings.ToLower(prefix)
}

func (n *namespaces) bind(prefix, vocabulary string) {
	n.shadowed = append(n.shadowed, binding{prefix, n.lookup(prefix)})
	n.bound[prefix] = vocabulary
}

// unwind undoes all but the first keep declarations.
func (n *namespaces) unwind(keep int) {
	for i := len(n.shadowed) - 1; i >= keep; i-- {
		n.bound[n.shadowed[i].prefix] = n.shadowed[i].vocabulary
	}
	n.shadowed = n.shadowed[:keep]
}
