package filters

import "testing"

func TestSites(t *testing.T) {
	for _, c := range []struct{ url, name, home string }{
		{"https://www.example.org/a/b?c", "example.org", "https://www.example.org/"},
		{"http://uni.example:8080/~ann/notes/1", "uni.example/~ann", "http://uni.example:8080/~ann/"},
		{"https://medium.com/@ann/a-post", "medium.com/@ann", "https://medium.com/@ann"},
		{"https://medium.com/about", "medium.com", "https://medium.com/"},
		{"https://ann.wordpress.com/2026/", "ann.wordpress.com", "https://ann.wordpress.com/"},
		{"https://www.youtube.com/@ann", "youtube.com/@ann", "https://www.youtube.com/@ann"},
	} {
		if name, home := Site(c.url); name != c.name || home != c.home {
			t.Errorf("%s: got %s, %s; want %+v", c.url, name, home, c)
		}
	}
}
