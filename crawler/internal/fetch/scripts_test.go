package fetch

import (
	"net/http"
	"testing"
)

func TestWhatAScriptSendsStaysOnItsOrigin(t *testing.T) {
	script := &Script{Header: http.Header{"Authorization": {"key"}}, Post: true, Body: []byte("query")}
	for _, c := range []struct {
		status    int
		to        string
		post, key bool
	}{
		{http.StatusTemporaryRedirect, "https://a.test/b", true, true},
		{http.StatusSeeOther, "https://a.test/b", false, true},
		{http.StatusTemporaryRedirect, "https://b.test/b", false, false},
	} {
		got := script.Redirected(c.status, "https://a.test/a", c.to)
		if got.Post != c.post || (got.Body != nil) != c.post || (got.Header.Get("Authorization") != "") != c.key {
			t.Errorf("%d to %s: got %+v", c.status, c.to, got)
		}
	}
}
