package main

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tiptoe/tiptoe/internal/testweb"
)

// An agent is the SDK's client, connected to `tiptoe mcp`.
type agent struct {
	t *testing.T
	*sdk.ClientSession
}

func (l *lab) agent(flags ...string) agent {
	stdin, toServer := io.Pipe()
	fromServer, stdout := io.Pipe()
	status := make(chan int)
	go func() {
		status <- run(l.t.Context(), append([]string{"mcp"}, flags...), stdin, stdout, io.Discard, l.getenv)
	}()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(l.t.Context(), &sdk.IOTransport{Reader: fromServer, Writer: toServer}, nil)
	if err != nil {
		l.t.Fatal(err)
	}
	l.t.Cleanup(func() {
		session.Close()
		<-status
	})
	return agent{l.t, session}
}

func (a agent) tools() (names []string) {
	for tool, err := range a.Tools(a.t.Context(), nil) {
		if err != nil {
			a.t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	return names
}

// call returns a tool's result as text, after "error: " if it failed.
func (a agent) call(tool, arguments string) string {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		a.t.Fatal(err)
	}
	text := result.Content[0].(*sdk.TextContent).Text
	if result.IsError {
		return "error: " + text
	}
	return text
}

func TestAnAgentFollowsNewItems(t *testing.T) {
	l := newLab(t)
	site := testweb.New(t, testweb.Routes{"/f": testweb.Feed(testweb.Post("apples"), testweb.Post("pears"))})
	a := l.agent()
	wantText(t, a.call("feeds", `{}`), "error: there is no database")
	l.run("poll", site.At("/f"))
	if tools := a.tools(); slices.Contains(tools, "add") || slices.Contains(tools, "crawl") {
		t.Errorf("it offers %q", tools)
	}
	wantText(t, a.call("search", `{"query": "pear"}`), `"url":"https://example.test/pears"`, `"feed":"`+site.At("/f"), `"first_seen":"2`)
	wantText(t, a.call("search", `{"query": "\"pear"}`), "error: ", "closing quote")
	const news = `{"new": "fruit", "match": "pear OR plum"}`
	if got := a.call("items", news); !strings.Contains(got, "Post pears") || strings.Contains(got, "apples") || strings.Contains(got, "warning") {
		t.Errorf("got %s", got)
	}
	site.Set(testweb.Routes{"/f": testweb.Status(http.StatusNotFound)})
	l.try("poll", "--force")
	wantText(t, a.call("items", news), `"items":[]`, "Items may be missing", "HTTP 404")
	wantText(t, a.call("feeds", `{"status": "failed"}`), site.At("/f"))
	wantText(t, a.call("show", `{"url": "https://example.test/pears"}`), "Post pears", `"parts":1`)
}

func TestAnAgentFetchesOnlyUnderTheGuard(t *testing.T) {
	l := newLab(t)
	site := testweb.New(t, testweb.Routes{
		"/":     testweb.Page("/long", "/gone"),
		"/long": testweb.HTML("<title>Long</title>", strings.Repeat("<p>Груши и сливы созревают осенью, когда дни короче.</p>", 500)+"<p>The end of it all.</p>"),
		"/f":    testweb.Feed(testweb.Post("pears")),
	})
	guarded, home := l.agent("--allow-write"), `{"url": "`+site.At("/")+`"}`
	wantText(t, guarded.call("add", home), "error: ", "private-address")
	wantText(t, guarded.call("crawl", home), "error: ", "private-address")
	l.try("crawl") // Resuming it does not make its address the user's.
	wantEqual(t, "requests", len(site.Hits()), 0)

	a := l.agent("--allow-write", "--allow-private")
	wantText(t, a.call("add", `{"url": "`+site.At("/f")+`", "tag": "fruit"}`), `"subscribed":true`, `"items":1`, "fruit")
	wantText(t, a.call("crawl", home), `"pages":2`, `"finished":true`)
	wantText(t, a.call("why", `{"url": "`+site.At("/gone")+`"}`), "HTTP 404")
	wantText(t, a.call("links", `{"broken": true}`), `"to":"`+site.At("/gone"), `"fetched_at":"2`)
	var whole string
	for _, part := range []string{"1", "2", "3"} {
		shown := parseRows[struct {
			Parts    int
			Markdown string
		}](t, a.call("show", `{"url": "`+site.At("/long")+`", "part": `+part+`}`))[0]
		wantEqual(t, "parts", shown.Parts, 3)
		whole += shown.Markdown
	}
	wantEqual(t, "the parts together", whole, l.run("show", site.At("/long"), "--markdown").stdout)
}
