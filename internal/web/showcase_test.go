package web

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

const showcaseFeeds = `
http://fieldnotes.example/feed.xml Field_Notes[#2f9e6b] #outdoors
http://smallsystems.example/feed.xml Small_Systems[#3b7dd8] #code
http://slowkitchen.example/feed.xml The_Slow_Kitchen[#e07b39] #food
http://nightsky.example/feed.xml Night_Sky_Log[#8a63d2] #science #outdoors
http://margins.example/feed.xml In_the_Margins[#d1497f] #books
http://shanshui.example/feed.xml 山水笔记 #outdoors
- http://releases.example/feed.xml Release_Notes #code
http://harbour.example/feed.xml Harbour_Gazette #news
`

const showcaseArticle = `<p>%s</p><h2>What was tried first</h2>
<p>The first attempt followed the usual advice, and it <a href="http://docs.example/">failed in the usual way</a>. Nothing was wrong with
any single step. The trouble lay in the order of the steps, which nobody had thought to write down.</p>
<blockquote><p>Measure it twice, and then ask what the ruler was made of.</p></blockquote>
<pre><code>for host := range queue {
	wait(host.next)
	fetch(host.pop())
}</code></pre><ul><li>Start earlier than seems sensible.</li><li>Keep a note of <em>everything</em> that surprises you.</li></ul>
<p><iframe src="http://docs.example/map" title="A map of the route"></iframe></p>`

// showcase fills a rig by polling and crawling a small web with lifelike content.
func showcase(t *testing.T) *rig {
	list, err := lists.Parse([]byte(showcaseFeeds))
	must(t, err)
	sites, connectTo := map[string]*testweb.Site{}, map[string]netip.AddrPort{}
	serve := func(host string, routes testweb.Routes) {
		sites[host] = testweb.New(t, routes)
		connectTo[host] = sites[host].Address()
	}
	var subscriptions []crawler.Subscription
	for _, e := range list.Entries {
		serve(filters.Host(e.URL), testweb.Routes{"/": testweb.HTML(`<link rel="alternate" type="application/rss+xml" href="/feed.xml"><link rel="alternate" type="application/rss+xml" href="/comments.xml">`, "")})
		subscriptions = append(subscriptions, crawler.Subscription{URL: e.URL, Name: e.Name, Color: e.Color, Tags: e.Tags, Hidden: &e.Hidden})
	}
	serve("docs.example", showcaseDocs())
	serve("tidepools.example", showcaseBlog())
	serve("busy.example", testweb.Routes{"/robots.txt": testweb.Text(""), "*": testweb.With("Retry-After", "1500", testweb.Status(http.StatusTooManyRequests))})
	g := newRig(t, rigOptions{thumbnails: true, connectTo: connectTo})

	posts, err := os.ReadFile("testdata/showcase.txt")
	must(t, err)
	pictures := publish(t, sites, strings.NewReplacer("four hours", "three hours", "Walking", "Crossing", "the tide table", "an old map").Replace(string(posts)))
	g.subscribe(subscriptions...)
	publish(t, sites, string(posts))
	sites["harbour.example"].Set(testweb.Routes{"/feed.xml": testweb.Status(http.StatusNotFound)})
	_, err = g.Crawler.Poll(t.Context(), crawler.PollOptions{Force: true})
	must(t, err)
	eventually(t, "the thumbnails", func() bool { return strings.Count(g.get("/").body, "/thumbnail?") == pictures })

	var options crawler.CrawlOptions
	for _, seed := range []string{"http://docs.example/", "http://busy.example/", "http://tidepools.example/"} {
		options.Seeds = append(options.Seeds, storage.Seed{URL: seed, Scope: filters.Prefix})
	}
	_, err = g.Crawler.Crawl(t.Context(), options)
	must(t, err)
	sites["tidepools.example"].Set(testweb.Routes{"/about": testweb.HTML("<title>About</title>", "<p>I have walked this shore for twelve years.")})
	_, err = g.Crawler.Crawl(t.Context(), crawler.CrawlOptions{Seeds: options.Seeds[2:], Refresh: true, Every: new(24 * time.Hour)})
	must(t, err)
	return g
}

// showcaseBlog is a site that nobody follows yet, with a feed and a list of posts.
func showcaseBlog() testweb.Routes {
	var list string
	var posts []testweb.Item
	for i, title := range []string{"Anemones at the lowest tide of the year", "How a limpet finds its way home", "A field guide to the things under stones"} {
		path := fmt.Sprint("/posts/", i)
		list += fmt.Sprintf(`<li class="post"><h2><a href="%s">%s</a></h2><time>%d July 2026</time><p>Notes from an hour on the rocks, with a hand lens.</p></li>`, path, title, 20-i)
		posts = append(posts, testweb.Item{GUID: path, Title: title, Link: "http://tidepools.example" + path, Date: fmt.Sprintf("2026-07-%dT09:00:00Z", 20-i)})
	}
	return testweb.Routes{
		"/":         testweb.HTML(`<title>Tide Pools</title><link rel="alternate" type="application/rss+xml" href="/feed.xml">`, `<a href="/about">About</a><main><ul>`+list+"</ul></main>"),
		"/about":    testweb.HTML("<title>About</title>", `<p>I have walked this shore for eleven years.`),
		"/feed.xml": testweb.Body("application/rss+xml", testweb.RSS("<title>Tide Pools</title>", posts...)),
	}
}

// publish serves posts of the form "site | title | summary", and counts their pictures. A * asks for one.
func publish(t *testing.T, sites map[string]*testweb.Site, posts string) (pictures int) {
	items, age := map[string]string{}, 0
	for line := range strings.Lines(posts) {
		fields := strings.Split(strings.TrimSpace(line), " | ")
		name, pictured := strings.CutSuffix(fields[0], "*")
		host, path := name+".example", "/"+strconv.Itoa(age)
		age++
		head := ""
		if pictured {
			head, pictures = `<meta property="og:image" content="`+path+`.jpg">`, pictures+1
			sites[host].Set(testweb.Routes{path + ".jpg": testweb.Body("image/jpeg", landscape(t, uint64(age)))})
		}
		sites[host].Set(testweb.Routes{path: testweb.HTML(head, "<p>"+fields[2])})
		content := fmt.Sprintf(showcaseArticle, fields[2])
		items[host] += fmt.Sprintf(`<item><guid>%s</guid><link>http://%s%[1]s</link><title>%[3]s</title><description>%s</description><pubDate>%s</pubDate><c:encoded><![CDATA[%s]]></c:encoded></item>`,
			path, host, fields[1], fields[2], time.Now().Add(-time.Duration(age*age)*23*time.Minute).Truncate(time.Minute).Format(time.RFC1123Z), content)
	}
	for host, list := range items {
		sites[host].Set(testweb.Routes{
			"/feed.xml":     testweb.Body("application/rss+xml", `<rss xmlns:c="http://purl.org/rss/1.0/modules/content/"><channel><title>All posts</title><link>http://`+host+`/</link>`+list+"</channel></rss>"),
			"/comments.xml": testweb.Body("application/rss+xml", testweb.RSS("<title>Comments</title>", testweb.Post("one"))),
		})
	}
	return pictures
}

// showcaseDocs is a site with something for most gates to stop.
func showcaseDocs() testweb.Routes {
	const pages = 400
	routes := testweb.Routes{"/robots.txt": testweb.Text("User-agent: *\nDisallow: /drafts/\n"), "/": testweb.Page("/guide/1")}
	topics := strings.Split("Installing,Configuring,Upgrading,Monitoring,Backing up,Tuning,Securing", ",")
	for n := 1; n <= pages; n++ {
		links := ""
		for every, link := range map[int]string{3: "http://elsewhere.example/", 9: "/drafts/", 17: "/missing/", 13: "/data/", 31: "/tags/", 67: "/broken/"} {
			if n%every == 0 {
				links += fmt.Sprintf(`<a href="%s%d">more</a> `, link, n)
			}
		}
		for next := 3*n - 1; next <= min(3*n+1, pages); next++ {
			links += fmt.Sprintf(`<a href="/guide/%d">next</a> `, next)
		}
		id, topic := strconv.Itoa(n), topics[n%len(topics)]
		routes["/guide/"+id] = testweb.HTML("<title>"+topic+" the server, part "+id+"</title>", "<h1>"+topic+"</h1><p>"+topic+" takes a few minutes. Stop the server, keep a copy of its database, and read the notes of the release before you begin.</p>"+links)
		routes["/data/"+id] = testweb.Body("text/csv", "a,b")
		routes["/tags/"+id] = testweb.HTML(`<meta name="robots" content="noindex">`, "tags")
		routes["/broken/"+id] = testweb.Status(http.StatusBadGateway)
	}
	return routes
}

// landscape paints ridges under a sky, in colours that the seed chooses.
func landscape(t *testing.T, seed uint64) string {
	const width, height, ridges = 720, 400, 5
	palettes := [][3]color.RGBA{
		{{120, 178, 214, 0}, {250, 232, 200, 0}, {22, 74, 72, 0}}, {{238, 140, 104, 0}, {255, 222, 160, 0}, {84, 36, 58, 0}},
		{{22, 26, 72, 0}, {150, 110, 190, 0}, {12, 12, 36, 0}}, {{170, 205, 200, 0}, {240, 243, 232, 0}, {44, 72, 96, 0}},
		{{246, 196, 110, 0}, {253, 238, 205, 0}, {140, 66, 36, 0}},
	}
	random, palette := rand.New(rand.NewPCG(seed, 7)), palettes[(seed-1)*2%uint64(len(palettes))]
	mix := func(a, b color.RGBA, share float64) color.RGBA {
		part := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*min(max(share, 0), 1)) }
		return color.RGBA{part(a.R, b.R), part(a.G, b.G), part(a.B, b.B), 255}
	}
	picture, phase, sun := image.NewRGBA(image.Rect(0, 0, width, height)), 100*random.Float64(), 100+520*random.Float64()
	for x := range width {
		var tops [ridges]float64
		for ridge := range tops {
			along := float64(x)/(110+30*float64(ridge)) + phase*float64(ridge+1)
			tops[ridge] = 180 + 42*float64(ridge) + 28*math.Sin(along) + 11*math.Sin(2.7*along) + 3*math.Sin(8.3*along)
		}
		for y := range height {
			c := mix(mix(palette[0], palette[1], float64(y)/220), color.RGBA{255, 250, 235, 0}, 30-math.Hypot(float64(x)-sun, float64(y)-110))
			for ridge, top := range tops {
				c = mix(c, mix(palette[1], palette[2], float64(ridge+1)/ridges), float64(y)-top)
			}
			picture.SetRGBA(x, y, c)
		}
	}
	var encoded bytes.Buffer
	must(t, jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: 92}))
	return encoded.String()
}
