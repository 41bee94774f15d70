package sites

import "testing"

func TestPlatforms(t *testing.T) {
	for site, want := range map[string]bool{
		"medium.com": true, "m.facebook.com": true, "youtube.com/@ann": true, "amazon.co.uk": true, "pears.myshopify.com": true,
		"medium.com/@ann": false, "ann.wordpress.com": false, "ann.github.io": false, "amazon.example.org": false,
		"blog.archive.org": false, "linux.com": false, "127.0.0.1": false,
	} {
		if got := IsPlatform(site); got != want {
			t.Errorf("%s: got %t", site, got)
		}
	}
}
