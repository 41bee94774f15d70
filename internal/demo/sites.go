package demo

import (
	"fmt"
	"html"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

const day = 24 * time.Hour

type post struct{ slug, title, lead, rest string }

func posts() []post {
	return []post{
		{"winter-pruning", "Pruning pears in winter", "Pear trees are pruned in late winter, while the buds are shut and every branch is easy to see.",
			`Take out what is dead, what is diseased and what crosses, in that order, and then stand back. If a pigeon could fly through the crown, you have done enough.</p><p>Never take more than a quarter of the tree in one year. What I do with the fruit is still <a href="/drafts/cider">a draft</a>.`},
		{"grafting", "A first graft, and a second", "The first graft dried out in a week, because I had been stingy with the wax.",
			`The second one took. The whole secret is that the thin green layers under the bark must touch, and must be left alone. I cut by <a href="/files/grafting-chart.pdf">this chart</a>.`},
		{"frost", "The night of the late frost", "At two in the morning the thermometer by the gate stood at minus three, with the plums in full flower.",
			`We lit what candles we had and lost the lowest row anyway. <a href="http://almanac.example/">The almanac</a> had said as much, and so had <a href="https://weather.example/">the forecast</a>.`},
		{"bees", "Borrowing bees", "A neighbour lends us two hives every spring, and takes her rent in apples.",
			`The trees nearest the hives set nearly twice the fruit of those by the road. She sells <a rel="sponsored" href="/shop/honey">the honey</a>, and it tastes of our blossom.`},
		{"storing", "Apples that keep until March", "Late apples keep best in the dark, a little above freezing, with none touching another.",
			`Look them over every week, and eat the doubtful ones first. <a href="/posts/grafting?utm_source=diary#top">The tree that I grafted</a> gives the best keepers.`},
		{"meadow", "Letting the grass grow", "We stopped mowing between the rows, and by June there were orchids.",
			`There were also fewer aphids, since whatever eats them now has somewhere to live. <a href="/posts/mower-for-sale">The mower</a> has been sold.`},
	}
}

func (s site) blog(today time.Time) {
	s.file("/robots.txt", "text/plain", "User-agent: *\nDisallow: /drafts/\n")
	var list, items strings.Builder
	for i, p := range posts() {
		path := "/posts/" + p.slug
		s.page(path, p.title, "", "<p>"+p.lead+"</p>\n<p>"+p.rest+"</p>")
		list.WriteString(listItem(path, p.title))
		fmt.Fprintf(&items, "<item><title>%s</title><link>http://%s%s</link><guid isPermaLink=\"false\">%s</guid><pubDate>%s</pubDate><description>%s</description></item>\n",
			p.title, s.host, path, p.slug, today.Add(-time.Duration(1+6*i)*day).Format(time.RFC1123Z), html.EscapeString(p.lead))
	}
	s.page("/", s.name, `<link rel="alternate" type="application/rss+xml" href="/feed">`,
		"<ul>\n"+list.String()+listItem("/more-posts", "Load more")+listItem("/about-us", "About")+listItem("/search", "Search")+
			listItem("/market", "Market days")+listItem("/forum", "Forum")+listItem("/log/", "Logbook")+"</ul>")
	// A feed under the wrong type, and a page with no root.
	s.file("/feed", htmlType, fmt.Sprintf("<?xml version=\"1.0\"?>\n<rss version=\"2.0\"><channel><title>%s</title><link>http://%s/</link>\n%s</channel></rss>\n", s.name, s.host, &items))
	s.file("/more-posts", htmlType, "<li>That is all, for now.</li>")
	s.handle("/about-us", http.RedirectHandler("/about", http.StatusMovedPermanently).ServeHTTP)
	s.page("/about", "About the orchard", "", "<p>Forty trees on a north slope, and two people who are still learning.</p>")
	s.page("/search", "Search", `<meta name="robots" content="noindex">`, "<form><input name=q></form>")
	// A bot check that answers 200.
	s.file("/forum", htmlType, `<!DOCTYPE html><html><head><title>Just a moment...</title></head><body>Checking your browser.<script>window._cf_chl_opt={}</script></body></html>`)
	// A trap: each page's relative link leads one folder deeper.
	s.mux.HandleFunc(s.host+"/log/", func(w http.ResponseWriter, r *http.Request) {
		week := strings.Count(r.URL.Path, "earlier")
		fmt.Fprint(w, s.html(fmt.Sprintf("Logbook, week %d", 40-week), "", `<p>Nothing happened. <a href="earlier/">Earlier</a></p>`))
	})
	s.market(today)
}

// market is a list of posts that has no feed.
func (s site) market(today time.Time) {
	var list strings.Builder
	for i, p := range posts()[:3] {
		fmt.Fprintf(&list, "<article><h2><a href=\"/posts/%s\">At the market: %s</a></h2><time>%s</time></article>\n",
			p.slug, p.title, today.Add(-time.Duration(2+7*i)*day).Format(time.DateOnly))
	}
	s.page("/market", "Market days", "", list.String())
}

func (s site) manual(today time.Time) {
	chapters := []post{
		{"install", "Installing Ladder", "Ladder keeps a record of every tree in an orchard. It is one program, and needs nothing else.", "<pre><code>ladder init ~/orchard\nladder version</code></pre>"},
		{"trees", "Recording trees", "Each tree has a row, a place in that row, a variety and a rootstock.", "<pre><code>ladder plant --row 3 --variety conference</code></pre>"},
		{"harvest", "Weighing the harvest", "Weigh each crate as it leaves the row, and Ladder works out what every tree has borne.", "<pre><code>ladder weigh --row 3 18.5kg</code></pre>"},
		{"options", "Options", "Every command takes these options.", "<table><tr><th>Option</th><th>Default</th></tr><tr><td>--units</td><td>metric</td></tr><tr><td>--season</td><td>this year</td></tr></table>"},
		{"history", "How Ladder began", "No page links here. Only the sitemap knows of it.", ""},
	}
	s.file("/robots.txt", "text/plain", "User-agent: *\nCrawl-delay: 0.2\n\nSitemap: http://"+s.host+"/sitemap.xml\n")
	var list, urls strings.Builder
	for _, c := range chapters {
		path := "/guide/" + c.slug
		s.page(path, c.title, "", "<p>"+c.lead+"</p>\n"+c.rest)
		fmt.Fprintf(&urls, "<url><loc>http://%s%s</loc></url>\n", s.host, path)
		if c.rest != "" {
			list.WriteString(listItem(path, c.title))
		}
	}
	s.page("/", s.name, `<link rel="alternate" type="application/atom+xml" href="/releases.atom">`, "<ul>\n"+list.String()+listItem("/download", "The manual as PDF")+"</ul>")
	s.file("/download", "application/pdf", "%PDF-1.7\n")
	s.file("/sitemap.xml", "application/xml", `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`+"\n"+urls.String()+"</urlset>\n")

	var entries strings.Builder
	for i, title := range []string{"Ladder 2.1 counts windfalls", "Ladder 2.0 learns about pears"} {
		fmt.Fprintf(&entries, `<entry><id>urn:ladder:2.%d</id><title>%s</title><link href="/guide/install#v2.%[1]d"/><published>%[3]s</published></entry>`+"\n",
			1-i, title, today.Add(-time.Duration(4+17*i)*day).Format(time.RFC3339))
	}
	s.file("/releases.atom", "application/atom+xml", `<feed xmlns="http://www.w3.org/2005/Atom"><title>Ladder releases</title>`+"\n"+entries.String()+"</feed>\n")
}

func (s site) almanac() {
	// The third to fifth of the months asked for fail: a burst.
	const healthy, outage = 2, 3
	var requests atomic.Int32
	var list strings.Builder
	chores := []string{"Prune", "Plant", "Graft", "Watch for frost", "Thin the fruit", "Water", "Prop the branches", "Pick the plums", "Pick the pears", "Press", "Rake", "Rest"}
	for i, chore := range chores {
		month := time.Month(i + 1).String()
		path, body := "/"+strings.ToLower(month), s.html(month+" in the orchard", "", "<p>"+chore+", if the weather allows.</p>")
		list.WriteString(listItem(path, month))
		s.handle(path, func(w http.ResponseWriter, _ *http.Request) {
			if n := requests.Add(1); n > healthy && n <= healthy+outage {
				http.Error(w, "The almanac is overloaded.", http.StatusServiceUnavailable)
				return
			}
			fmt.Fprint(w, body)
		})
	}
	s.page("/", s.name, "", "<ul>\n"+list.String()+"</ul>")
}
