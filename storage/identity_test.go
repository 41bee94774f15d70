package storage

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// entry reads "id|link|title|day|text@picture|audio". In a title or text, _ is a space.
// A day that ends with d has no time.
func entry(spec string) Entry {
	parts := append(strings.Split(spec, "|"), "", "", "", "", "")
	e := Entry{ID: parts[0], IDSource: FromGUID, Title: parts[2], Summary: parts[4]}
	if e.Title = strings.ReplaceAll(e.Title, "_", " "); strings.HasPrefix(parts[1], "//") {
		e.Link = "https:" + parts[1]
	} else if parts[1] != "" {
		e.Link = "https://example.test/" + parts[1]
	}
	e.Summary = strings.ReplaceAll(e.Summary, "_", " ")
	if text, picture, ok := strings.Cut(e.Summary, "@"); ok {
		e.Summary = text + `<img src="https://` + picture + `">`
	}
	if parts[5] != "" {
		e.Enclosures = []Enclosure{{URL: "https://" + parts[5], Type: "audio/mpeg"}}
	}
	var n int
	if _, err := fmt.Sscanf(parts[3], "%d", &n); err == nil {
		e.Published = day(n)
	}
	if strings.HasSuffix(parts[3], "d") {
		e.Published = e.Published.Truncate(24 * time.Hour)
	}
	switch {
	case e.ID == "" && e.Link != "":
		e.ID, e.IDSource = e.Link, FromLink
	case e.ID == "":
		e.IDSource = FromContent
	}
	return e
}

func TestIdentity(t *testing.T) {
	footer := strings.Repeat("All_rights_reserved._", 12)
	// Each poll is its entries, then "=>" and the counts of new, updated and duplicate items.
	for name, polls := range map[string][]string{
		"nothing changed":                {"1|a|A|1 => 1 0 0", "1|a|A|1 => 0 0 1"},
		"repeated in one document":       {"1|a|A|1 1|a|A|1 => 1 0 1"},
		"title edited":                   {"1|a|A|1 => 1 0 0", "1|a|B|1 => 0 1 0"},
		"text edited":                    {"1|a|A|1|x => 1 0 0", "1|a|A|1|y => 0 1 0"},
		"title and link edited":          {"1|a|A|1 => 1 0 0", "1|b|B|1 => 0 1 0"},
		"title and date edited":          {"1|a|A|1 => 1 0 0", "1|a|B|2 => 0 1 0"},
		"only the date changed":          {"1|a|A|1 => 1 0 0", "1|a|A|2 => 0 0 1"},
		"ids changed":                    {"1|a|A|1 2|b|B|2 => 2 0 0", "w1|a|A|1 w2|b|B|2 => 0 0 2", "w1|a|A2|1 => 0 1 0"},
		"ids changed, and back, edited":  {"1|a|A|1 => 1 0 0", "w1|a|A|1 => 0 0 1", "1|a|A2|1 => 0 1 0"},
		"id changed with no link":        {"1||A|1 => 1 0 0", "2||A|1 => 1 0 0"},
		"a twin while the old id stays":  {"1|a|A|1 => 1 0 0", "1|a|A|1 2|a|A|1 => 1 0 1"},
		"id swapped http for https":      {"http://x/1||A|1 => 1 0 0", "https://x/1||A|1 => 0 0 1"},
		"one id for all":                 {"p|a|A p|b|B => 2 0 0", "p|c|C p|a|A => 1 0 1", "p|d|D => 1 0 0", "p|b|B2 => 0 1 0"},
		"one id and one link for all":    {"p|h|A|1 p|h|B|2 => 2 0 0", "p|h|C|3 p|h|B|2 => 1 0 1", "p|h|B|2|more => 0 1 0"},
		"a shared id, and a new date":    {"p|h|A|1|x p|h|B|2|y => 2 0 0", "p|h|A|5|x p|h|B|2|y => 0 0 2"},
		"a shared id, and a new link":    {"p|a|A||x p|b|B||y => 2 0 0", "p|c|A||x p|b|B||y => 0 0 2"},
		"an id reused, and then edited":  {"1|a|A|1 => 1 0 0", "1|b|B|2 => 1 0 0", "1|b|C|3 => 0 1 0"},
		"one id for untitled notes":      {"p||||x p||||y => 2 0 0", "p||||z p||||y => 1 0 1"},
		"a recurring title and link":     {"1|h|Daily|1 => 1 0 0", "2|h|Daily|2 => 1 0 0"},
		"an id reused":                   {"1|a|A|1 => 1 0 0", "1|b|B|2 => 1 0 0", "1|a|A|1 => 0 0 1"},
		"an id reused with no dates":     {"1|a|A||x => 1 0 0", "1|b|B||y => 1 0 0"},
		"ids that are positions":         {"1|a|A 2|b|B => 2 0 0", "1|c|C 2|a|A 3|b|B => 1 0 2"},
		"no id, recognised by text":      {"||A||x ||||y => 2 0 0", "||A|5|x ||||y ||||z => 1 0 2"},
		"a link with fresh tracking":     {"|a?utm_source=1|A => 1 0 0", "|a?utm_source=2|A => 0 0 1"},
		"links that differ by fragment":  {"|log#1|A => 1 0 0", "|log#2|B => 1 0 0"},
		"left, and back with a new id":   {"1|a|A|1 => 1 0 0", "2|b|B|2 => 1 0 0", "9|a|A|1 => 0 0 1"},
		"backdated is still new":         {"1|a|A|9 => 1 0 0", "1|a|A|9 2|b|B|1 => 1 0 1"},
		"guids appear where were links":  {"|a|A|1 => 1 0 0", "1|a|A|1 => 0 0 1"},
		"a site that moved its articles": {"1|a|A|1 => 1 0 0", "1|new/a|A|1 => 0 0 1"},

		"a new host":                        {"|a|A|1|x |b|B|2 => 2 0 0", "|//new.test/a|A|1|x |//new.test/b|B|2 => 0 0 2"},
		"a new host, with no dates":         {"|a|A||x => 1 0 0", "|//www.example.test/a|A||x => 0 0 1"},
		"new permalinks":                    {"|?p=1|A|1|x => 1 0 0", "|2026/a|A|1|x => 0 0 1"},
		"new permalinks, with no text":      {"|2026/a.html|A|1 => 1 0 0", "|posts/a/|A|1 => 0 0 1"},
		"new permalinks, with no dates":     {"|1|A||x |2|B||y |3|C||z => 3 0 0", "|a|A||x |b|B||y |c|C||z => 0 0 3"},
		"a token in the link":               {"|job?id=7&tk=a|A => 1 0 0", "|job?id=7&tk=b|A => 0 0 1", "|job?id=8&tk=c|A => 1 0 0"},
		"a podcast's new host":              {"a1||A|1|x|a.test/1.mp3 => 1 0 0", "b9||A|1|x|b.test/z.mp3 => 0 0 1"},
		"the same, with no notes":           {"a1||A|1||a.test/1.mp3 => 1 0 0", "b9||A|1||b.test/z.mp3 => 0 0 1"},
		"a position in the id":              {"f#0|f|A|1|x f#3|f|A|1|x => 1 0 1", "f#4|f|A|1|x f#7|f|A|1|x => 0 0 2"},
		"a corrected title and slug":        {"|abuot|All_abuot_pears|1|x => 1 0 0", "|about|All_about_pears|1|x => 0 1 0"},
		"moved, with its pictures":          {"|a|A|1|x@example.test/a.png => 1 0 0", "|//new.test/b|A|1|x@new.test/a.png => 0 0 1"},
		"no id, and a signed picture":       {"||A||x@cdn.test/a.png?s=1 => 1 0 0", "||A||x@cdn.test/a.png?s=2 => 0 0 1"},
		"a copy beside the original":        {"1|a|A|1|x => 1 0 0", "1|a|A|1|x 2|b|A|1|x => 1 0 1"},
		"boilerplate, and the next number":  {"1|a|Episode_11|1|x => 1 0 0", "2|b|Episode_12|1|x => 1 0 0"},
		"boilerplate, and a similar name":   {"1|a|Flood_at_Ashby|1|x 2|b|Fire|1|x => 2 0 0", "3|c|Flood_at_Ashly|1|x => 1 0 0"},
		"picture-only posts":                {"1|a||1|@x.test/1.jpg => 1 0 0", "2|b||1|@x.test/2.jpg => 1 0 0"},
		"picture-only posts under one link": {"1|//x.test/|P|1|@x.test/1.jpg => 1 0 0", "2|//x.test/|P|1|@x.test/2.jpg => 1 0 0"},
		"pictures with one caption":         {"1|a|P|1|x@x.test/i?n=1 => 1 0 0", "2|b|P|1|x@x.test/i?n=2 => 1 0 0"},
		"a daily bulletin":                  {"1|a|Daily|1|x => 1 0 0", "2|b|Daily|2|x => 1 0 0"},
		"a daily bulletin with no dates":    {"|6/news|Daily||x => 1 0 0", "|7/news|Daily||x => 1 0 0"},
		"an undated bulletin's recordings":  {"1|h|News||x|x.test/1.mp3 => 1 0 0", "2|h|News||x|x.test/2.mp3 => 1 0 0"},
		"one title and date, and no text":   {"1|a|Notice|1 => 1 0 0", "2|b|Notice|1 => 1 0 0"},
		"a signed picture":                  {"1|a|A|1|x@example.test/a.png?s=1 => 1 0 0", "1|a|A|1|x@example.test/a.png?s=2 => 0 0 1"},
		"a rotating advert":                 {"1|a|A|1|x@ads.test/1.gif => 1 0 0", "1|a|A|1|x@ads.test/2.gif => 0 0 1"},
		"an advert in words":                {"1|a|A|1|x<div_class=ad><div>buy</div>a</div>y => 1 0 0", "1|a|A|1|x<div_class=ad>sell</div>y => 0 0 1", "1|a|A|1|x<p>z => 0 1 0"},
		"an undated episode's token":        {"1?t=a||A||x|x.test/1.mp3?t=a => 1 0 0", "1?t=b||A||x|x.test/1.mp3?t=b => 0 0 1"},
		"a token with an odd name":          {"|a?zq=a81fc902|A => 1 0 0", "|a?zq=77be01d3|A => 0 0 1"},
		"a session in the link":             {"|a?sid=a81fc902|A => 1 0 0", "|a?sid=77be01d3|A => 0 0 1"},
		"ids that look like tokens":         {"|a?docid=a81fc902|A => 1 0 0", "|a?docid=77be01d3|A => 1 0 0"},
		"pictures told apart by an id":      {"1|a||1|@x.test/p.jpg?id=1 => 1 0 0", "2|b||1|@x.test/p.jpg?id=2 => 1 0 0"},
		"a replaced picture":                {"1|a|A|1|x@example.test/1.png => 1 0 0", "1|a|A|1|x@example.test/2.png => 0 1 0"},
		"markup that a reader does not see": {"1|a|A|1|x&amp;y => 1 0 0", "1|a|A|1|<p>x&#38;y</p><!--1--><script>2</script> => 0 0 1"},

		"one more of several alike":        {"1|a|Job|1|x 2|b|Job|1|x => 2 0 0", "3|c|Job|1|x 2|b|Job|1|x => 1 0 1"},
		"several alike, on a new host":     {"|a|Job|1|x |b|Job|1|x => 2 0 0", "|//new.test/a|Job|1|x |//new.test/b|Job|1|x => 0 0 2"},
		"an undated bulletin at one link":  {"1|h|Alert||x => 1 0 0", "2|h|Alert||y => 1 0 0"},
		"two bulletins of a day":           {"1|h|Alert|1d|x => 1 0 0", "2|h|Alert|1d|y => 1 0 0", "3|h|Alert|1d|y => 0 0 1"},
		"an id reused within a day":        {"1|a|A|1d|x => 1 0 0", "1|b|B|1d|y => 1 0 0"},
		"an id reused with no titles":      {"1|a||1|x => 1 0 0", "1|b||2|y => 1 0 0"},
		"pictures above a long footer":     {"1|a|P|1|" + footer + "@x.test/1.jpg => 1 0 0", "2|b|P|1|" + footer + "@x.test/2.jpg => 1 0 0"},
		"moved, with its pictures renamed": {"|2026/a|A|1|x@x.test/up/1.jpg => 1 0 0", "|posts/a|A|1|x@x.test/img/1.jpg => 0 0 1"},
		"pictures attached with no type":   {"1|a|P|1||x.test/1.jpg => 1 0 0", "2|b|P|1||x.test/2.jpg => 1 0 0"},
		"documents with one caption":       {"1|a|Minutes|1|x|x.test/1.pdf => 1 0 0", "2|b|Minutes|1|x|x.test/2.pdf => 1 0 0"},
		"pictures that link elsewhere":     {"1|//x.test/|P|1|<a_href=https://f.test/1>@f.test/1.jpg => 1 0 0", "2|//x.test/|P|1|<a_href=https://f.test/2>@f.test/2.jpg => 1 0 0"},
		"pictures that load late":          {"1|a|P|1|<img_src=wait.gif_data-src=1.jpg> => 1 0 0", "2|b|P|1|<img_src=wait.gif_data-src=2.jpg> => 1 0 0"},
		"notes that are only a link":       {"||Report||<a_href=https://x.test/1>Read</a> => 1 0 0", "||Report||<a_href=https://x.test/2>Read</a> => 1 0 0"},
		"boilerplate with its own link":    {"1|a|Iceland|1|<a_href=a>More</a> => 1 0 0", "2|b|Ireland|1|<a_href=b>More</a> 3|c|Peru|1|<a_href=c>More</a> => 2 0 0"},
		"a moved episode's links":          {"1||A|1|<a_href=https://a.test/1>x</a>|a.test/1.mp3 => 1 0 0", "2||A|1|<a_href=https://b.test/z>x</a>|b.test/z.mp3 => 0 0 1"},
		"a slug that every post has":       {"|1/view|Notice|1 => 1 0 0", "|2/view|Notice|1 |3/view|Other|1 => 2 0 0"},
		"posts in folders":                 {"|1/index.html|Notice|1 => 1 0 0", "|2/index.html|Notice|1 => 1 0 0"},
		"an issue named in the query":      {"|a?n=06jul2026|A => 1 0 0", "|a?n=07jul2026|A => 1 0 0", "|a?n=notice-17|A => 1 0 0", "|a?n=notice-18|A => 1 0 0"},
	} {
		t.Run(name, func(t *testing.T) {
			db := openTest(t)
			for _, poll := range polls {
				specs, want, _ := strings.Cut(poll, " => ")
				var entries []Entry
				for spec := range strings.FieldsSeq(specs) {
					entries = append(entries, entry(spec))
				}
				got := ingest(t, db, "feed", entries...)
				wantEqual(t, specs, fmt.Sprint(len(got.New), got.Updated, got.Duplicates), want)
			}
		})
	}
}

func BenchmarkIngest20000(b *testing.B) {
	entries := make([]Entry, 20_000)
	for i := range entries {
		entries[i] = post(fmt.Sprint(i), -20_000+i)
	}
	db, feeds := openTest(b), 0
	for b.Loop() {
		feeds++
		ingest(b, db, fmt.Sprint(feeds), entries...)
	}
}
