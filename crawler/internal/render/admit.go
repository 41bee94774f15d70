package render

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"golang.org/x/net/publicsuffix"

	"github.com/tiptoe/tiptoe/filters"
)

// maxPost is the most bytes that a script may send.
const maxPost = 256 << 10

var (
	// errUnwanted refuses what adds nothing to a page's text, and is not worth a mention.
	errUnwanted = errors.New("not needed")
	errPost     = errors.New("a POST was refused")
)

// trackers count visits, show adverts or report errors. A domain covers its subdomains.
var trackers = []string{
	"2mdn.net", "adnxs.com", "adsrvr.org", "amazon-adsystem.com", "amplitude.com", "analytics.google.com", "analytics.tiktok.com",
	"bat.bing.com", "chartbeat.com", "clarity.ms", "cloudflareinsights.com", "connect.facebook.net", "criteo.com", "doubleclick.net",
	"fullstory.com", "google-analytics.com", "googleadservices.com", "googlesyndication.com", "googletagmanager.com",
	"googletagservices.com", "heapanalytics.com", "hm.baidu.com", "hotjar.com", "hs-analytics.net", "i.posthog.com", "ingest.sentry.io",
	"mc.yandex.ru", "mixpanel.com", "mxpnl.com", "nr-data.net", "outbrain.com", "plausible.io", "quantserve.com", "scorecardresearch.com",
	"segment.com", "segment.io", "snap.licdn.com", "static.ads-twitter.com", "stats.wp.com", "taboola.com", "usefathom.com",
}

// unwantedAddresses are parts of the addresses of trackers that a site serves
// itself, of fonts, and of bot checks, which are never run.
var unwantedAddresses = []string{
	"/gtag/js", "/gtm.js", "/matomo.js", "/matomo.php", "/piwik.js", "/piwik.php", "/_vercel/insights/", "/cdn-cgi/rum",
	"//fonts.googleapis.com/", "//use.typekit.net/",
	"/cdn-cgi/challenge-platform/", "//challenges.cloudflare.com/", "/recaptcha/", "hcaptcha.com/", "captcha-delivery.com/",
	"//js.datadome.co/", ".awswaf.com/", "/_Incapsula_Resource", "/.within.website/",
}

// mediaExtensions end the names of pictures, fonts and media, which scripts can also ask for as data.
var mediaExtensions = strings.Fields(".png .jpg .jpeg .gif .webp .avif .svg .ico .bmp .woff .woff2 .ttf .otf .eot .mp3 .mp4 .m4a .m4s .m3u8 .mpd .ogg .wav .webm .mov")

// transportHeaders belong to one connection, or are the crawler's to decide.
// They are passed neither from the browser nor to it.
var transportHeaders = []string{
	"Accept-Encoding", "Accept-Language", "Alt-Svc", "Cache-Control", "Connection", "Content-Encoding", "Content-Length", "Cookie", "From",
	"Host", "If-Modified-Since", "If-None-Match", "Pragma", "Range", "Set-Cookie", "Transfer-Encoding", "User-Agent",
}

// admit returns the request to make for one that the browser has paused, or why none is made.
func admit(page Page, event *fetch.EventRequestPaused) (Request, error) {
	header := headerOf(event.Request)
	asset := event.ResourceType == network.ResourceTypeScript || event.ResourceType == network.ResourceTypeStylesheet
	data := event.ResourceType == network.ResourceTypeXHR || event.ResourceType == network.ResourceTypeFetch
	prefetch := header.Get("Sec-Purpose") != "" || header.Get("Purpose") != "" || header.Get("Next-Router-Prefetch") != ""
	stream := header.Get("Accept") == "text/event-stream"
	address, ok := filters.Clean(event.Request.URL)
	if !ok || !asset && !data || prefetch || stream || isUnwanted(address, page.URL) {
		return Request{}, errUnwanted
	}
	for name := range header {
		if slices.Contains(transportHeaders, name) || strings.HasPrefix(name, "Sec-") {
			delete(header, name)
		}
	}
	request := Request{URL: address, Method: http.MethodGet, Header: header, Asset: asset}
	switch method := event.Request.Method; {
	case method == http.MethodGet, method == http.MethodHead:
		return request, nil
	case method != http.MethodPost:
		return Request{}, fmt.Errorf("a %.16s was refused", method)
	case !sameSite(address, page.URL):
		return Request{}, fmt.Errorf("%w, since it is for another site", errPost)
	case !page.AllowPost:
		return Request{}, fmt.Errorf("%w (--render-post allows it)", errPost)
	}
	request.Method = http.MethodPost
	for _, entry := range event.Request.PostDataEntries {
		request.Body = append(request.Body, entry.Bytes...)
	}
	if len(request.Body) > maxPost {
		return Request{}, fmt.Errorf("%w, since it is over %d KiB", errPost, maxPost>>10)
	}
	return request, nil
}

func headerOf(request *network.Request) http.Header {
	header := http.Header{}
	for name, value := range request.Headers {
		if text, ok := value.(string); ok {
			header.Set(name, text)
		}
	}
	return header
}

func isUnwanted(address, page string) bool {
	target, err := url.Parse(address)
	if err != nil {
		return true
	}
	// A tracker's maker has a site of its own, which may be the one that is crawled.
	isTracker := slices.ContainsFunc(trackers, func(domain string) bool { return strings.HasSuffix("."+target.Hostname(), "."+domain) })
	return isTracker && !sameSite(address, page) || slices.Contains(mediaExtensions, strings.ToLower(path.Ext(target.Path))) ||
		slices.ContainsFunc(unwantedAddresses, func(part string) bool { return strings.Contains(address, part) })
}

// sameSite reports whether two addresses are under one registered domain. A
// host that has none, such as an IP address, is a site with its port.
func sameSite(a, b string) bool {
	site := func(address string) string {
		parsed, err := url.Parse(address)
		if err != nil {
			return address
		}
		domain, err := publicsuffix.EffectiveTLDPlusOne(parsed.Hostname())
		if _, notIP := netip.ParseAddr(parsed.Hostname()); err != nil || notIP == nil {
			return parsed.Host
		}
		return domain
	}
	return site(a) == site(b)
}
