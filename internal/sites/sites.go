// Package sites knows the big sites that are nobody's publication, and the feeds that are only part of one.
package sites

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/tiptoe/tiptoe/filters"
)

// IsPlatform reports whether a site, as filters.Site names it, is one that many pages
// link to and that is nobody's publication: a social network, a shop, a link
// shortener and the like. The blogs that such a company hosts are not.
func IsPlatform(site string) bool {
	host, user, _ := strings.Cut(site, "/")
	domain, _ := publicsuffix.EffectiveTLDPlusOne(host)
	domain = cmp.Or(domain, host)
	brand, _, _ := strings.Cut(domain, ".")
	label, _, _ := strings.Cut(host, ".")
	switch {
	case slices.Contains(blogHosts, domain):
		return host == domain && user == ""
	case strings.HasSuffix(host, ".myshopify.com"): // It is a public suffix, so each shop is a domain.
		return true
	case host != domain && (label == "blog" || label == "blogs" || label == "engineering"):
		return false
	}
	return slices.Contains(platforms, domain) || slices.Contains(platforms, host) || slices.Contains(platformBrands, brand)
}

// IsPartFeed reports whether a feed's clean address is that of a tag, an author or a search, rather than of its whole site.
func IsPartFeed(url string) bool {
	return hasWord(url, "tag", "tags", "category", "categories", "cat", "author", "authors", "label", "topic", "topics", "search", "s")
}

// IsCommentFeed reports whether a feed's clean address is that of comments.
func IsCommentFeed(url string) bool { return hasWord(url, "comments", "comments-rss2") }

func hasWord(url string, wanted ...string) bool {
	words := strings.FieldsFunc(strings.ToLower(filters.RequestTarget(url)), func(r rune) bool { return strings.ContainsRune("/?&=.", r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// blogHosts give their users a subdomain or a folder each.
var blogHosts = []string{
	"blogger.com", "blogspot.com", "ghost.org", "medium.com", "micro.blog", "neocities.org", "squarespace.com",
	"substack.com", "tumblr.com", "wix.com", "wordpress.com", "wordpress.org",
}

// platformBrands have a domain in many countries.
var platformBrands = []string{"aliexpress", "amazon", "ebay", "google", "pinterest", "tripadvisor"}

var platforms = []string{
	// Social networks and chat.
	"bsky.app", "discord.com", "discord.gg", "facebook.com", "fb.com", "flickr.com", "goodreads.com", "instagram.com",
	"linkedin.com", "mastodon.social", "news.ycombinator.com", "ok.ru", "quora.com", "reddit.com", "slack.com", "snapchat.com", "t.me",
	"telegram.me", "threads.com", "threads.net", "tiktok.com", "twitter.com", "vk.com", "wa.me", "weibo.com", "whatsapp.com", "x.com", "zhihu.com",
	// Video and music.
	"bilibili.com", "soundcloud.com", "spotify.com", "twitch.tv", "vimeo.com", "youtu.be", "youtube.com",
	// Shops and payments.
	"alibaba.com", "amzn.to", "apple.com", "booking.com", "bookshop.org", "buymeacoffee.com", "etsy.com", "gumroad.com", "jd.com",
	"kickstarter.com", "ko-fi.com", "liberapay.com", "patreon.com", "paypal.com", "paypal.me", "shopify.com",
	"steampowered.com", "stripe.com", "taobao.com", "walmart.com",
	// Short links, share buttons and readers.
	"addthis.com", "addtoany.com", "bit.ly", "feedly.com", "getpocket.com", "goo.gl", "inoreader.com", "linktr.ee", "ow.ly", "t.co", "tinyurl.com",
	// Code, reference, and the links in a page's footer.
	"archive.org", "beian.gov.cn", "bitbucket.org", "codeberg.org", "creativecommons.org", "disqus.com", "doi.org", "github.com",
	"gitlab.com", "gravatar.com", "imdb.com", "imgur.com", "miit.gov.cn", "npmjs.com", "stackexchange.com", "stackoverflow.com",
	"unsplash.com", "validator.w3.org", "wikimedia.org", "wikipedia.org",
}
