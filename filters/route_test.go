package filters

import "testing"

func TestRoute(t *testing.T) {
	for reference, want := range map[string]string{
		"#/guide":                   "#/guide",
		"https://example.test/#!/a": "#!/a",
		"#/guide?id=install":        "#/guide",
		"#/item?id=7&tab=2":         "#/item?id=7&tab=2",
		"#/a b/é#part":              "#/a%20b/%C3%A9",
		"#/?id=top":                 "",
		"#!":                        "",
		"#section":                  "",
		"/guide":                    "",
	} {
		if got := FragmentRoute(reference); got != want {
			t.Errorf("%s: got %q, want %q", reference, got, want)
		}
	}
	if got := RequestTarget("https://example.test/a?b#/c"); got != "/a?b" {
		t.Errorf("the request's target is %q", got)
	}
}
