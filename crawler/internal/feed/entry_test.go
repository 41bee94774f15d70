package feed

import (
	"fmt"
	"testing"

	"github.com/tiptoe/tiptoe/storage"
)

// checkField compares one field of each document's only entry.
func checkField(t *testing.T, field func(storage.Entry) string, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		entries := mustParse(t, c[0], Options{URL: address}).Entries
		if len(entries) != 1 {
			t.Errorf("%s has %d entries", c[0], len(entries))
		} else if got := field(entries[0]); got != c[1] {
			t.Errorf("%s:\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

func TestTitles(t *testing.T) {
	rss := func(title string) string { return rssItem("<title>" + title + "</title>") }
	checkField(t, func(e storage.Entry) string { return e.Title }, [][2]string{
		{rss("\n  Salt \t cod\n"), "Salt cod"},
		{rss("a &lt; b &gt; c"), "a < b > c"},
		{rss("a < b"), "a < b"},
		{rss("Vec&lt;T&gt; and Box&lt;A&gt;"), "Vec<T> and Box<A>"},
		{rss("Vec<T> grows"), "Vec<T> grows"},
		{rss("The &lt;details&gt; and &lt;br&gt; elements"), "The <details> and <br> elements"},
		{rss("<![CDATA[<b>Bo</b>ld<br>move &#8217;26 &amp; on]]>"), "Bold move ’26 & on"},
		{rss("<i>Malus</i> pumila"), "Malus pumila"},
		{rss("AT&amp;amp;T &amp;copy=2 &#146;"), "AT&T &copy=2 ’"},
		{rss("Hi&lt;script&gt;go()&lt;/script&gt;"), "Hi"},
		{rssItem("<title/><dc:title>Spare</dc:title>"), "Spare"},
		{rssItem(`<media:content url="/a.jpg"><media:title>Ann</media:title></media:content>`), ""},
		{atomEntry("<title>&lt;b&gt;x&lt;/b&gt; &amp;amp;</title>"), "<b>x</b> &amp;"},
		{atomEntry(`<title type="html">&lt;p&gt;Vec&amp;lt;b&amp;gt; or Vec&lt;T&gt;</title>`), "Vec<b> or Vec<T>"},
		{atomEntry(`<title type="xhtml"><x:div xmlns:x="http://www.w3.org/1999/xhtml">1 &lt; <x:b>2</x:b></x:div></title>`), "1 < 2"},
		{jsonStart + `[{"title":"<b>a</b>\u001b\n b"}]}`, "<b>a</b> b"},
	})
}

func TestACopiedEntryHasTheAuthorOfItsSource(t *testing.T) {
	const source = "<source><title>S</title><author><name>Ann</name></author></source>"
	checkField(t, func(e storage.Entry) string { return fmt.Sprint(e.Authors) }, [][2]string{
		{`<feed><author><name>Planet</name></author><entry>` + source + `</entry></feed>`, "[Ann]"},
		{atomEntry(source + "<author><name>Bo</name></author>"), "[Bo]"},
	})
}

func TestCDATAAfterATagIsMarkup(t *testing.T) {
	checkField(t, func(e storage.Entry) string { return e.Summary }, [][2]string{
		{rssItem("<description><br/><![CDATA[<p>Hello</p>]]></description>"), "<br><p>Hello</p>"},
	})
}

func TestLinks(t *testing.T) {
	rss := func(link string) string { return rssItem("<link>" + link + "</link>") }
	checkField(t, func(e storage.Entry) string { return e.Link }, [][2]string{
		{rss("\n https://example.test/100%?a=1&copy=2#x \n"), "https://example.test/100%?a=1&copy=2#x"},
		{rss("https://example.test/?a=1&amp;amp;b=2"), "https://example.test/?a=1&b=2"},
		{rss("//other.test/a"), "https://other.test/a"},
		{rss("HTTP://other.test/a"), "http://other.test/a"},
		{rss("https://ann:secret@other.test/a"), "https://ann@other.test/a"},
		{rss("javascript:go()"), ""},
		{rss("http://"), ""},
		{rssItem("<guid>https://example.test/g</guid>"), "https://example.test/g"},
		{rssItem(`<guid isPermaLink="false">https://example.test/g</guid>`), ""},
		{rssItem("<guid>42</guid>"), ""},
		{rssItem("<link>javascript:go()</link><guid>https://example.test/g</guid>"), "https://example.test/g"},
		{atomEntry(`<link xmlns="urn:other">7</link><link href="/a"/>`), "https://example.test/a"},
		{rssItem(`<atom:link href="/a"/>`), "https://example.test/a"},
		{rssItem(`<link href="/a"/>`), "https://example.test/a"},
		{`<feed xml:base="/x/index.html"><entry xml:base="y/"><link xml:base="z/" href="a"/></entry></feed>`, "https://example.test/x/y/z/a"},
		{jsonStart + `[{"external_url":"https://other.test/"}]}`, "https://other.test/"},
	})
	if link := mustParse(t, rss("/a"), Options{}).Entries[0].Link; link != "" {
		t.Errorf("a relative link with no base gave %q", link)
	}
}

func TestIdentity(t *testing.T) {
	checkField(t, func(e storage.Entry) string { return fmt.Sprintf("%s %s", e.IDSource, e.ID) }, [][2]string{
		{rssItem("<guid> g </guid><link>/l</link>"), "guid g"},
		{rssItem("<guid> </guid><link>/l</link>"), "link https://example.test/l"},
		{rssItem(`<enclosure url="/e.mp3" length="unknown"/>`), "enclosure https://example.test/e.mp3"},
		{rssItem("<description>Frost</description>"), "content "},
		{`<feed xml:base="https://example.test/"><entry><id>Post é/1</id></entry></feed>`, "guid Post é/1"},
		{jsonStart + `[{"id":12345678901234567890}]}`, "guid 12345678901234567890"},
		{jsonStart + `[{"id":12345678901234567890,"tags":1}]}`, "guid 12345678901234567890"},
	})
}

func TestBodies(t *testing.T) {
	rss := func(html string) string {
		return rssItem("<link>/post</link><description><![CDATA[" + html + "]]></description>")
	}
	checkField(t, func(e storage.Entry) string { return e.Summary + e.Content }, [][2]string{
		{rss(`<A HREF=a?b=1&amp;c=2 class='x'>a</A>`), `<A HREF="https://example.test/a?b=1&amp;c=2" class='x'>a</A>`},
		{rss(`<a href='#n'>1</a><a href="mailto:a@b">2</a>`), `<a href="https://example.test/post#n">1</a><a href="mailto:a@b">2</a>`},
		{rss(`<img srcset="/a,b.png 1x, /c.png, /d.png 3x">`), `<img srcset="https://example.test/a,b.png 1x, https://example.test/c.png, https://example.test/d.png 3x">`},
		{rss(`<code>&lt;a href="x"&gt;</code>`), `<code>&lt;a href="x"&gt;</code>`},
		{rssItem("<description>&lt;p&gt;one<br>two</description>"), "<p>one<br>two"},
		{rssItem("<description>one<link>/l</link>"), "one"},
		{atomEntry("<summary>a &lt; b\nc</summary>"), "a &lt; b<br>\nc"},
		{atomEntry(`<content type="text">&lt;b&gt;x&lt;/b&gt;</content>`), "&lt;b&gt;x&lt;/b&gt;"},
		{atomEntry(`<content type="html" xml:base="/x/y">&lt;img src="z"&gt;</content>`), `<img src="https://example.test/x/z">`},
		{atomEntry(`<content type="xhtml"> <div><pre>&lt;b&gt;</pre><i/><br/></div> </content>`), "<pre>&lt;b&gt;</pre><i></i><br>"},
		{atomEntry(`<content type="xhtml"><div>a</div><div>b</div></content>`), "<div>a</div><div>b</div>"},
		{atomEntry(`<content type="text/html" mode="base64">PGI+eDwvYj4=</content>`), "<b>x</b>"},
		{atomEntry(`<content type="image/png">AAAA</content>`), ""},
		{atomEntry("<media:group><media:description>a &amp; b</media:description></media:group>"), "a &amp; b"},
		{jsonStart + `[{"content_text":"a < b"}]}`, "a &lt; b"},
	})
}

func TestImages(t *testing.T) {
	const want = "https://example.test/a.jpg"
	checkField(t, func(e storage.Entry) string { return e.Image }, [][2]string{
		{rssItem(`<media:content url="/v.mp4" medium="video"><media:thumbnail url="/a.jpg"/></media:content>`), want},
		{rssItem(`<media:content url="https://0.gravatar.com/avatar/1" medium="image"/><media:content url="/a.jpg"/>`), want},
		{rssItem(`<itunes:image href="/a.jpg"/>`), want},
		{rssItem(`<enclosure url="/a.mp3" type="audio/mpeg"/><enclosure url="/a.jpg" type="image/jpeg"/>`), want},
		{rssItem(`<description><img src="/t.gif" width="1"/><img class="emoji" src="/e.png"/><img src="data:,"/><img src="/a.jpg"/></description>`), want},
	})
}

func TestPlainDescriptionsKeepTheirLines(t *testing.T) {
	checkField(t, func(e storage.Entry) string { return e.Summary }, [][2]string{
		{rssItem("<description>\n One &amp;amp; two\n\nThree\n</description>"), "One &amp; two<br>\n<br>\nThree"},
		{rssItem("<description><![CDATA[<p>One\ntwo</p>]]></description>"), "<p>One\ntwo</p>"},
		{atomEntry("<summary type=\"html\">One\ntwo</summary>"), "One\ntwo"},
	})
}

func TestARelativePictureBelongsToThePost(t *testing.T) {
	const picture = `<description>&lt;img src="tree.png"&gt;</description>`
	checkField(t, func(e storage.Entry) string { return e.Image }, [][2]string{
		{rssItem("<link>https://blog.test/pears/</link>" + picture), "https://blog.test/pears/tree.png"},
		{rssItem(`<link>https://blog.test/pears/</link><media:thumbnail url="tree.png"/>`), "https://blog.test/pears/tree.png"},
		{`<rss xml:base="https://cdn.test/"><channel><item><link>https://blog.test/pears/</link>` + picture + "</item></channel></rss>", "https://cdn.test/tree.png"},
		{"<rss><channel><link>https://blog.test/</link><item><link>https://other.test/</link><guid>https://blog.test/1/</guid>" + picture + "</item></channel></rss>", "https://blog.test/1/tree.png"},
	})
}

func TestFilesWithNoTypeOrOutOfLineAreKept(t *testing.T) {
	checkField(t, func(e storage.Entry) string { return fmt.Sprint(e.Link, e.Enclosures, e.Image) }, [][2]string{
		{rssItem(`<media:content url="https://x.test/1.mp3"/>`), "[{https://x.test/1.mp3  0}]"},
		{atomEntry(`<content type="image/png" src="https://x.test/1"/>`), "[{https://x.test/1 image/png 0}]https://x.test/1"},
		{atomEntry(`<content type="text/html" src="https://x.test/1"/>`), "https://x.test/1[]"},
		{atomEntry(`<link href="https://x.test/1"/><content type="text/html" src="https://x.test/1"/>`), "https://x.test/1[]"},
	})
}

func TestALoneAtomEntryIsRead(t *testing.T) {
	const entry = `<?xml version="1.0"?><entry xmlns="http://www.w3.org/2005/Atom"><id>a</id><title>Pears</title></entry>`
	checkField(t, func(e storage.Entry) string { return e.ID + e.Title }, [][2]string{{entry, "aPears"}})
	if _, err := Parse([]byte(entry[:len(entry)-len("</entry>")]), Options{}); err == nil {
		t.Error("an entry that is cut off was accepted")
	}
}

func TestHintsForPolling(t *testing.T) {
	rss := mustParse(t, `<rss><channel><skipHours><hour>24</hour><hour> 3 </hour></skipHours><skipDays><day>Monday</day></skipDays>
		<itunes:new-feed-url> https://new.test/f </itunes:new-feed-url></channel></rss>`, Options{})
	if got := fmt.Sprintf("%b %b %s", rss.Skip.Hours, rss.Skip.Days, rss.MovedTo); got != "1001 10 https://new.test/f" {
		t.Errorf("got %s", got)
	}
	if !mustParse(t, jsonStart+`[],"expired":true}`, Options{}).Expired {
		t.Error("not expired")
	}
}
