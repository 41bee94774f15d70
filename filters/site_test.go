package filters

import "testing"

func TestSites(t *testing.T) {
	for _, c := range []struct {
		url, name, home string
		platform        bool
	}{
		{"https://www.example.org/a/b?c", "example.org", "https://www.example.org/", false},
		{"http://uni.example:8080/~ann/notes/1", "uni.example/~ann", "http://uni.example:8080/~ann/", false},
		{"https://medium.com/@ann/a-post", "medium.com/@ann", "https://medium.com/@ann", false},
		{"https://medium.com/about", "medium.com", "https://medium.com/", true},
		{"https://ann.wordpress.com/2026/", "ann.wordpress.com", "https://ann.wordpress.com/", false},
		{"https://ann.github.io/", "ann.github.io", "https://ann.github.io/", false},
		{"https://m.facebook.com/ann", "m.facebook.com", "https://m.facebook.com/", true},
		{"https://www.youtube.com/@ann", "youtube.com/@ann", "https://www.youtube.com/@ann", true},
		{"https://www.amazon.co.uk/dp/1", "amazon.co.uk", "https://www.amazon.co.uk/", true},
		{"https://amazon.example.org/", "amazon.example.org", "https://amazon.example.org/", false},
		{"https://blog.archive.org/", "blog.archive.org", "https://blog.archive.org/", false},
		{"https://linux.com/", "linux.com", "https://linux.com/", false},
	} {
		if name, home := Site(c.url); name != c.name || home != c.home || IsPlatform(name) != c.platform {
			t.Errorf("%s: got %s, %s, %t; want %+v", c.url, name, home, IsPlatform(name), c)
		}
	}
}
