package recognize

import (
	"bufio"
	"cmp"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/crawler/internal/page"
)

func TestEachVendorsFixture(t *testing.T) {
	for _, v := range vendors {
		t.Run(v.name, func(t *testing.T) {
			file, err := os.Open("testdata/challenges/" + strings.ReplaceAll(v.name, " ", "-") + ".http")
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			response, err := http.ReadResponse(bufio.NewReader(file), nil)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			markup, _ := io.ReadAll(response.Body)
			url := cmp.Or(response.Header.Get("Content-Location"), "https://example.org/")
			p := page.Parse(markup, url, "")
			if got := Challenge(url, &p, markup); got != v.describe() {
				t.Errorf("by its page: %q", got)
			}
			if got := ChallengeHeader(response.StatusCode, response.Header); (got == v.describe()) != (v.header != "") {
				t.Errorf("by its header: %q", got)
			}
		})
	}
}

func verdict(path, markup string) string {
	url, text := "https://example.org"+path, []byte(markup)
	p := page.Parse(text, url, "")
	switch challenge := Challenge(url, &p, text); {
	case strings.Contains(challenge, "consent"):
		return "wall"
	case challenge != "":
		return "check"
	case NotFound(url, &p, text) != "":
		return "missing"
	}
	return "page"
}

func TestVerdicts(t *testing.T) {
	prose := strings.Repeat("<p>The pears stand in the top row, where the soil drains well, and they are pruned late in winter.", 8)
	menu := strings.Repeat("<li><a href=/shop>Fruit trees and bushes</a>", 200)
	const choice = "<p>We use cookies.<form><button>Accept all</button></form>"
	for _, c := range []struct{ name, path, markup, want string }{
		{"a home-made check", "/", "<title>Just a moment...</title><h1>Checking your browser first</h1><script>location.reload()</script>", "check"},
		{"a title and a script", "/", "<title>Just a moment...</title><script src=/check.js></script>", "check"},
		{"a captcha", "/", "<h1>Are you a robot?</h1><div class=g-recaptcha></div>", "check"},
		{"only the words", "/", "<title>Checking your browser</title><p>This takes a few seconds.<a href=https://guard.example/>Guard</a>", "check"},
		{"no title", "/", "<title>example.org</title><p>Verifying you are human.<script>location.reload()</script>", "check"},
		{"a help page", "/", "<title>Checking your browser</title><p>Open its About box.<a href=/help>Help</a>", "page"},
		{"a quiz", "/", "<h1>Are you a robot?</h1><a href=/quiz/1>Start</a><noscript><img src=/count></noscript>", "page"},
		{"a site behind AWS WAF", "/", `<p>Hello<script src="https://a.b.token.awswaf.com/a/b/challenge.js"></script>`, "page"},
		{"a site behind Akamai", "/", `<p>Hello<script src="/_sec/cp_challenge/sec-cpt-4-4.js"></script>`, "page"},
		{"an article on consent", "/", "<title>Cookie consent</title><article>" + prose + "</article>" + choice, "page"},
		{"a guide with a banner", "/", "<title>Before you continue: make a backup</title>" + prose + choice, "page"},
		{"a long wall", "/", "<title>We value your privacy</title>" + prose + choice, "wall"},
		{"a form with a captcha", "/", "<title>Contact</title><form>I am not a robot<div class=g-recaptcha></div></form>", "page"},
		{"a title alone", "/", "<title>Checking your browser</title>", "page"},
		{"a poem", "/", "<title>Just a moment</title><p>The kettle sings.<noscript><img src=/count></noscript>", "page"},
		{"a short note on checks", "/", "<h1>Why sites are checking your browser</h1><p>To keep scrapers out.", "page"},
		{"an essay on checks", "/", "<title>Just a moment</title><h1>Checking your browser</h1><noscript></noscript>" + prose, "page"},
		{"a note that quotes a mark", "/", "<p>Look for <code>window._cf_chl_opt</code>.", "page"},
		{"a site behind Cloudflare", "/", `<p>Hello<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>`, "page"},
		{"a site behind Imperva", "/", `<p>Hello<script src="/_Incapsula_Resource?SWJIYLWA=7"></script>`, "page"},
		{"a wall", "/", "<title>Before you continue to Orchard</title>" + choice, "wall"},
		{"a banner", "/", "<title>Pears</title><h1>We value your privacy</h1>" + choice + prose, "page"},
		{"a cookie policy", "/", "<title>Cookie policy</title>" + choice, "page"},
		{"a step of a guide", "/", "<title>Before you continue</title><p>Accept the licence.<button>Next</button>", "page"},
		{"a notice among menus", "/gone", "<title>Page not found – Orchard</title>" + menu, "missing"},
		{"a notice in the heading", "/gone", "<title>Orchard</title><h1>Oops! That page can&rsquo;t be found.</h1>", "missing"},
		{"a number and a notice", "/gone", "<h1>404</h1><p>This page does not exist." + menu, "missing"},
		{"a whole sentence", "/gone", "<h1>Sorry, we can’t find the page you were looking for</h1>", "missing"},
		{"a notice that is not shown", "/a", "<title>Pears</title><template><h1>Not found</h1></template><div hidden><h1>Not found</h1></div><p>£3", "page"},
		{"after the site's name", "/gone", "<title>Orchard: Page not found</title>", "missing"},
		{"in a lesser heading", "/gone", "<h2>Page not found</h2><a href=/>Home</a> <a href=/shop>Shop</a>", "missing"},
		{"a link to a notice", "/a", "<title>Errors</title><p><a href=/b>Not found</a>", "page"},
		{"a question with its log", "/a", "<title>File not found - Forum</title><pre>" + strings.Repeat("cc -c pear.c\n", 90), "page"},
		{"a bare notice", "/gone", "<body>Not found", "missing"},
		{"in German", "/404.html", "<title>Fehler 404: Seite nicht gefunden</title>", "missing"},
		{"an article on the status", "/a", "<title>404 Not Found - HTTP</title>" + prose, "page"},
		{"a manual's entry", "/docs/errors/404", "<title>404 Not Found</title><p>No such order.", "page"},
		{"number 404 of a series", "/404", "<title>404</title><img src=404.png>", "page"},
		{"a longer title", "/a", "<title>Module not found: a fix</title>", "page"},
	} {
		if got := verdict(c.path, c.markup); got != c.want {
			t.Errorf("%s: got %s; want %s", c.name, got, c.want)
		}
	}
}

func TestAVendorsHeaderOnAGoodAnswerIsNoCheck(t *testing.T) {
	if got := ChallengeHeader(http.StatusOK, http.Header{"X-Dd-B": {"1"}, "X-Datadome": {"protected"}, "Cf-Ray": {"1"}}); got != "" {
		t.Error(got)
	}
}

func FuzzVerdict(f *testing.F) {
	f.Add("/a/404", "<title>404 | Just a moment</title><h1>Not found</h1>")
	f.Fuzz(func(t *testing.T, path, markup string) {
		if got := verdict(path, strings.Repeat("<p>"+strings.Repeat("Pears ripen. ", 10), 50)+markup); got != "page" && !strings.Contains(markup, "<") {
			t.Errorf("a long page is a %s", got)
		}
	})
}
