package match

import "testing"

func TestWhatIsACorrectionOfATitle(t *testing.T) {
	for titles, want := range map[[2]string]bool{
		{"Brige shuts", "Bridge shuts"}:               true,
		{"Teh end", "The end"}:                        true,
		{"Its a cafe", "It's a Café!"}:                true,
		{"Recieve the pakage", "Receive the package"}: true,
		{"State of orchard", "State of the orchard"}:  true,
		{"北京今天天汽很好", "北京今天天气很好"}:                      true,
		{"Episode 11", "Episode 12"}:                  false,
		{"Release 1.21", "Release 12.1"}:              false,
		{"Lecture II", "Lecture III"}:                 false,
		{"Lecture", "Lecture IV"}:                     false,
		{"Plan A", "Plan B"}:                          false,
		{"North gate", "South gate"}:                  false,
		{"Menu for June", "Menu for July"}:            false,
		{"Men's final", "Women's final"}:              false,
		{"Cats", "Bats"}:                              false,
		{"Learn C", "Learn C++"}:                      false,
		{"果园日记第一章", "果园日记第二章"}:                        false,
		{"", "On"}: false,
	} {
		if isCorrection(titles[0], titles[1]) != want || isCorrection(titles[1], titles[0]) != want {
			t.Errorf("%q: want %v", titles, want)
		}
	}
}

func FuzzAnEntryIsItself(f *testing.F) {
	f.Add("Title", "https://example.test/a?tk=1#x", `<a href="//ads.test"><img src=x.png></a> https://example.test/b`)
	f.Fuzz(func(t *testing.T, title, link, markup string) {
		e := Entry{Title: title, Link: link, Content: markup}
		wrapped := e
		wrapped.Content = "<div>" + markup
		if IsRevision(e, wrapped) || !e.Traits().sameBody(wrapped.Traits()) {
			t.Error("a wrapper changed it")
		}
		isCorrection(title, markup)
	})
}
