package main

import (
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/testweb"
)

func TestMarks(t *testing.T) {
	l := newLab(t)
	l.run("ingest", l.file("saved", testweb.RSS("", testweb.Post("1"), testweb.Post("2"), testweb.Post("3"))), "--feed", "example.test")
	seqs := func(flag string) (all []uint64) {
		for _, item := range rows[report.Item](l, "items", "--after", "0", flag) {
			all = append(all, item.Seq)
		}
		return all
	}
	l.run("mark", "read", "1", "2")
	wantText(t, l.exits(exitFailed, "mark", "starred", "2", "9").stderr, "seq 9")
	wantEqual(t, "unread", seqs("--unread"), []uint64{3})
	wantEqual(t, "starred", seqs("--starred"), []uint64{2})
	l.exits(exitUsage, "mark", "liked", "1")
	l.exits(exitUsage, "mark", "read", "first")
}

func TestAddSaysThatAFeedWasThereOnlyIfItWas(t *testing.T) {
	l, site := newLab(t), testweb.New(t, testweb.Routes{"/gone": testweb.Status(410), "/feed": testweb.Feed(testweb.Post("1"))})
	said := func(o outcome) bool { return strings.Contains(o.stderr, "there already") }
	got := []bool{said(l.exits(1, "add", site.At("/gone"))), said(l.run("add", site.At("/feed"))), said(l.run("add", site.At("/feed")))}
	wantEqual(t, "for a gone, a new and a known feed", got, []bool{false, false, true})
}

func TestARuleActsOnAHiddenSubscription(t *testing.T) {
	l, site := newLab(t), testweb.New(t, testweb.Routes{"/feed": testweb.Feed(testweb.Post("1"))})
	l.run("rules", "add", "all", "--mark", "starred")
	l.run("poll", "-i", l.file("feeds.txt", "- "+site.At("/feed")+"\n"))
	wantText(t, l.run("feeds", "--json").stdout, `"hidden":true`)
	wantText(t, l.run("items", "--json").stdout, `"starred":true`)
}

func TestAddSetsAFeedsPictures(t *testing.T) {
	l, site := newLab(t), testweb.New(t, testweb.Routes{"/": testweb.Advertise("/feed"), "/feed": testweb.Feed(testweb.Post("1"))})
	l.run("add", site.At("/"), "--load-media")
	wantText(t, l.run("feeds", "--json").stdout, `"load_media":true`, `"unread":1`)
	l.run("add", site.At("/"), "--load-media=false")
	wantText(t, l.run("feeds", "--json").stdout, `"load_media":false`)
}
