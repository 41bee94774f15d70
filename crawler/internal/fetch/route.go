package fetch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/internal/feed"
	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/crawler/internal/recognize"
	"github.com/tiptoe/tiptoe/crawler/internal/sitemap"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
)

// Route parses a whole body as the outcome's Kind, and keeps no part of it.
func (f *Fetcher) Route(ctx context.Context, v *Visit, o *Outcome, body []byte) {
	if !v.routed() {
		o.Bytes = bytes.Clone(body)
		if kind, _ := filters.Sniff(body); kind == filters.Page && v.Purpose == AsPrefix {
			o.checkChallenge(v, body)
		}
		return
	}
	select {
	case f.parsers <- struct{}{}:
		defer func() { <-f.parsers }()
	case <-ctx.Done():
		o.Lost = true
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			o.Page, o.Feed, o.Sitemap = nil, nil, nil
			o.refuse(filters.NotADocument, fmt.Sprintf("the parser gave up: %v", cause))
		}
	}()
	switch o.Kind {
	case filters.Page:
		f.routePage(ctx, v, o, body)
		if v.KeepBody || v.Purpose == ToRead {
			o.Bytes = bytes.Clone(body)
		}
	case filters.Feed:
		routeFeed(v, o, body)
	case filters.Sitemap:
		routeSitemap(v, o, body)
	}
}

// WhileParsing calls parse as one of the few parsers that may run at once, unless ctx ends first.
func (f *Fetcher) WhileParsing(ctx context.Context, parse func()) error {
	select {
	case f.parsers <- struct{}{}:
		defer func() { <-f.parsers }()
		parse()
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (f *Fetcher) routePage(ctx context.Context, v *Visit, o *Outcome, body []byte) {
	token := politeness.ProductToken(v.Settings.UserAgent)
	text, charset, ok := o.markup(ctx, v, body)
	if !ok {
		return
	}
	source := page.Source{URL: v.URL, Token: token, Charset: charset, Refresh: o.Header.Get("Refresh"), Lines: v.Lines}
	p := &Page{Page: page.ParseFrom(text, source), Charset: charset}
	// A check's noindex is not the owner's word on the page behind it.
	if o.refuseChallenge(recognize.Challenge(v.URL, &p.Page, text)) {
		return
	}
	o.Page = p

	p.Directives = politeness.ReadDirectives(o.Header, p.Robots, token)
	for _, meta := range p.Signals {
		p.Directives.Signals = append(p.Directives.Signals, meta.Name+": "+meta.Content)
	}
	for _, advertised := range page.HeaderFeeds(o.Header["Link"], v.URL) {
		if !slices.ContainsFunc(p.Feeds, func(known page.FeedLink) bool { return known.URL == advertised.URL }) {
			p.Feeds = append(p.Feeds, advertised)
		}
	}
	if p.Truncated {
		o.Detail = fmt.Sprintf("only its first %d links were taken", page.MaxLinks)
	}
	if notice := recognize.NotFound(v.URL, &p.Page, text); notice != "" {
		p.NotFound = o.refuse(filters.Soft404, notice)
	}
	if p.Directives.NoIndex {
		source := "a robots meta tag"
		if politeness.ReadDirectives(o.Header, nil, token).NoIndex {
			source = "X-Robots-Tag: " + strings.Join(o.Header["X-Robots-Tag"], ", ")
		}
		o.refuse(filters.NoIndex, "noindex, by "+source)
	}
	o.checkScripts(v, text, body)

	switch v.Purpose {
	case ToStore:
		if o.Reason == "" {
			p.Body = f.compressor.Compress(body)
		}
	case ToFindFeeds:
		p.Links, p.Anchors = nil, page.FeedAnchors(text, v.URL)
	}
}

func routeFeed(v *Visit, o *Outcome, body []byte) {
	options := feed.Options{URL: v.URL, ContentType: o.Header.Get("Content-Type"), Strict: v.Settings.Strict}
	// The same bytes may parse differently under other options.
	digest := sha256.New()
	fmt.Fprintln(digest, options.ContentType, options.Strict)
	digest.Write(body)
	o.Digest = digest.Sum(nil)
	if o.Unchanged = bytes.Equal(o.Digest, v.Digest); o.Unchanged {
		return
	}
	parsed, err := feed.Parse(body, options)
	switch {
	case err == nil:
		o.Feed = parsed
		if len(parsed.Mended) > 0 {
			o.Detail = "mended: " + strings.Join(parsed.Mended, "; ")
		}
	case !errors.Is(err, feed.ErrNotAFeed):
		o.refuse(filters.MalformedFeed, err.Error())
	case v.Expect == filters.Feed:
		o.refuse(filters.NotAFeed, err.Error())
	default:
		o.refuse(filters.NotADocument, err.Error())
	}
}

func routeSitemap(v *Visit, o *Outcome, body []byte) {
	parsed, err := sitemap.Parse(body, v.URL, o.Header.Get("Content-Type"))
	if err != nil {
		var isText bool
		if parsed, isText = sitemap.ParseText(body); !isText {
			o.refuse(filters.NotADocument, err.Error())
			return
		}
	}
	o.Sitemap, o.Detail = parsed, parsed.Note
}
