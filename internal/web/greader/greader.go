// Package greader serves the Google Reader API, through which phone and desktop
// apps sync. There is no specification: it follows what FreshRSS and Miniflux
// serve, and what the apps send. docs/apps.md is the manual.
package greader

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/microcosm-cc/bluemonday"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
)

const (
	freshRSSPrefix = "/api/greader.php"
	loginPath      = "/accounts/ClientLogin"
	apiPrefix      = "/reader/api/0/"
	atomPrefix     = "/reader/atom/"
	contentsCall   = "stream/contents"
	userName       = "tiptoe"
)

// Config says what the API serves, and to whom.
type Config struct {
	Service service.Client
	Log     service.Log
	Fetches request.FetchLimit
	// Password is empty if the server has none. Any login then succeeds.
	Password string
	ReadOnly bool
	// CheckSecret compares what a client offered with a secret, within the server's limit on guesses.
	CheckSecret func(w http.ResponseWriter, r *http.Request, offered, secret string) *request.Problem
}

type api struct {
	Config
	// token stands for the password. It outlasts restarts, and ends when the password changes.
	token     string
	calls     map[string]call
	sanitizer *bluemonday.Policy
}

// A call answers one path. It reads r.Form, since apps put a parameter in the query or in the body as they please.
type call struct {
	answer func(http.ResponseWriter, *http.Request) error
	writes bool
}

// Handles reports whether a path belongs to the API, which checks logins itself.
func Handles(path string) bool {
	path = "/" + strings.TrimLeft(path, "/")
	return path == loginPath || strings.HasPrefix(path, apiPrefix) || strings.HasPrefix(path, atomPrefix) || strings.HasPrefix(path, freshRSSPrefix)
}

// New returns the handler of the paths that [Handles] accepts.
func New(config Config) http.Handler {
	mac := hmac.New(sha256.New, []byte(config.Password))
	mac.Write([]byte("tiptoe Google Reader API"))
	a := &api{Config: config, token: hex.EncodeToString(mac.Sum(nil)), sanitizer: newSanitizer()}
	a.calls = map[string]call{
		"token":                 {answer: a.sendToken},
		"user-info":             {answer: userInfo},
		"tag/list":              {answer: a.listTags},
		"subscription/list":     {answer: a.listSubscriptions},
		"unread-count":          {answer: a.unreadCounts},
		"stream/items/ids":      {answer: a.itemIDs},
		"stream/items/contents": {answer: a.itemContents},
		contentsCall:            {answer: a.streamContents},

		"subscription/quickadd": {a.quickAdd, true},
		"subscription/edit":     {a.editSubscriptions, true},
		"rename-tag":            {a.renameTag, true},
		"disable-tag":           {a.deleteTags, true},
		"edit-tag":              {a.markItems, true},
		"mark-all-as-read":      {a.markAllRead, true},
	}
	return a
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := a.route(w, r)
	if err == nil {
		return
	}
	problem := request.ProblemOf(err, r, a.Log)
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("Google-Bad-Token", "true")
		w.Header().Set("X-Reader-Google-Bad-Token", "true")
	}
	http.Error(w, problem.Message, problem.Status)
}

func (a *api) route(w http.ResponseWriter, r *http.Request) error {
	if err := r.ParseForm(); err != nil {
		return request.BadRequest("The parameters cannot be read: %v.", err)
	}
	// An app doubles the slash if the user's address ends with one.
	path := "/" + strings.TrimLeft(strings.TrimPrefix("/"+strings.TrimLeft(r.URL.Path, "/"), freshRSSPrefix), "/")
	switch path {
	case "/": // So a user can test the address in a browser, as with FreshRSS.
		return sendOK(w)
	case loginPath:
		return a.login(w, r)
	}
	if err := a.authorize(w, r); err != nil {
		return err
	}
	if stream, ok := strings.CutPrefix(path, atomPrefix); ok {
		r.Form.Set("s", stream)
		return a.streamAtom(w, r)
	}
	name := strings.TrimPrefix(path, apiPrefix)
	if stream, ok := strings.CutPrefix(name, contentsCall+"/"); ok {
		if name = contentsCall; stream != "" {
			r.Form.Set("s", stream)
		}
	}
	switch c, ok := a.calls[name]; {
	case !ok:
		return request.NotFound("This server has no call %.100q.", name)
	case c.writes && r.Method != http.MethodPost:
		return request.NewProblem(http.StatusMethodNotAllowed, "A change needs a POST.")
	case c.writes && a.ReadOnly:
		return request.Forbidden("This server is read-only.")
	default:
		return c.answer(w, r)
	}
}

func (a *api) login(w http.ResponseWriter, r *http.Request) error {
	if a.Password != "" {
		if problem := a.CheckSecret(w, r, r.Form.Get("Passwd"), a.Password); problem != nil {
			if problem.Status == http.StatusUnauthorized {
				problem.Message = "Error=BadAuthentication"
			}
			return problem
		}
	}
	w.Header().Set("Cache-Control", "no-store")
	if r.Form.Get("output") == "json" {
		return request.SendJSON(w, http.StatusOK, struct{ SID, LSID, Auth string }{a.token, a.token, a.token})
	}
	return request.SendText(w, fmt.Sprintf("SID=%[1]s\nLSID=%[1]s\nAuth=%[1]s\n", a.token))
}

// authorize takes the token from the header, or from a posted T as Miniflux does.
// A browser sends neither by itself, so no further token is needed against forged requests.
func (a *api) authorize(w http.ResponseWriter, r *http.Request) error {
	offered, ok := strings.CutPrefix(r.Header.Get("Authorization"), "GoogleLogin auth=")
	if !ok {
		offered = r.PostForm.Get("T")
	}
	if a.Password == "" {
		return nil
	} else if offered == "" {
		return request.NewProblem(http.StatusUnauthorized, "Unauthorized")
	}
	// A token can be made from a guess at the password, so it counts as a guess.
	if problem := a.CheckSecret(w, r, strings.TrimSpace(offered), a.token); problem != nil {
		return problem
	}
	return nil
}

func (a *api) sendToken(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Cache-Control", "no-store")
	return request.SendText(w, a.token)
}

func userInfo(w http.ResponseWriter, _ *http.Request) error {
	return request.SendJSON(w, http.StatusOK, struct {
		ID        string `json:"userId"`
		Name      string `json:"userName"`
		ProfileID string `json:"userProfileId"`
		Email     string `json:"userEmail"`
	}{"1", userName, "1", ""})
}

func sendOK(w http.ResponseWriter) error { return request.SendText(w, "OK") }
