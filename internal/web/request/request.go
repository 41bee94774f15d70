// Package request reads the parameters of a web request, and writes its answer
// or its problem. Every part of the site uses it.
package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	maxParameter = 4096
	maxPage      = 100_000
	// MaxBody bounds a request's body. An OPML file of 20,000 feeds fits.
	MaxBody = 4 << 20
)

// A Request reads parameters: of the form if one is posted, and else of the
// query. It remembers the first that is bad, so a handler checks Err once.
type Request struct {
	*http.Request
	// Base is the prefix of every link.
	Base string
	// Err is the problem with the first bad parameter.
	Err    error
	values url.Values
	read   map[string]bool
}

type basePathKey struct{}

// WithBase notes the prefix of the site's links.
func WithBase(r *http.Request, base string) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), basePathKey{}, base))
}

// New reads a request's parameters.
func New(raw *http.Request) *Request {
	r := &Request{Request: raw, read: map[string]bool{}}
	r.Base, _ = raw.Context().Value(basePathKey{}).(string)
	err := raw.ParseForm()
	if r.values = raw.Form; err == nil && raw.Method == http.MethodPost {
		// No body is larger than maxBody, so nothing spills into a temporary file.
		if err = raw.ParseMultipartForm(MaxBody); errors.Is(err, http.ErrNotMultipart) {
			err = nil
		}
		r.values = raw.PostForm
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		r.Err = NewProblem(http.StatusRequestEntityTooLarge, "The request is over %s. `tiptoe add -i FILE` takes larger lists.", console.Size(MaxBody))
	} else if err != nil {
		r.Err = BadRequest("The parameters cannot be read: %v.", err)
	}
	return r
}

// Refuse notes that a parameter is bad, unless an earlier one was.
func (r *Request) Refuse(name, format string, args ...any) {
	if r.Err == nil {
		r.Err = BadRequest("Parameter %q %s.", name, fmt.Sprintf(format, args...))
	}
}

// RefuseUnread returns Err, counting a parameter that nobody read as bad. A
// script's misspelt filter must not select everything.
func (r *Request) RefuseUnread() error {
	for _, name := range slices.Sorted(maps.Keys(r.values)) {
		if !r.read[name] {
			r.Refuse(name, "is unknown; this route takes %s", cmp.Or(strings.Join(slices.Sorted(maps.Keys(r.read)), ", "), "none"))
		}
	}
	return r.Err
}

// Text reads a parameter, without the spaces around it.
func (r *Request) Text(name string) string {
	r.read[name] = true
	value := strings.TrimSpace(r.values.Get(name))
	if len(value) > maxParameter || !utf8.ValidString(value) {
		r.Refuse(name, "must be UTF-8 text of at most %d bytes", maxParameter)
		return ""
	}
	return value
}

// Number reads a whole number from least to most.
func (r *Request) Number(name string, missing, least, most int) int {
	text := r.Text(name)
	if text == "" {
		return missing
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		r.Refuse(name, "must be a whole number from %d to %d", least, most)
		return missing
	}
	return n
}

// Flag is true for a bare name too, as in ?unique.
func (r *Request) Flag(name string) bool {
	text := r.Text(name)
	if text == "" {
		return r.values.Has(name)
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		r.Refuse(name, "must be true or false")
	}
	return value
}

// Choice reads one of a few words, or nothing.
func Choice[T ~string](r *Request, name string, choices ...T) T {
	value := T(r.Text(name))
	if value != "" && !slices.Contains(choices, value) {
		r.Refuse(name, "must be one of %s", strings.Trim(fmt.Sprint(choices), "[]"))
		return ""
	}
	return value
}

// Since reads a date, or a duration before now.
func (r *Request) Since(name string) time.Time {
	text := r.Text(name)
	if text == "" {
		return time.Time{}
	}
	since, err := console.ParseSince(text)
	if err != nil {
		r.Refuse(name, "must be a duration such as 7d, or a date such as 2026-07-06")
	}
	return since
}

// Address reads a URL, and returns it as it was typed.
func (r *Request) Address(name string) string {
	typed := r.Text(name)
	if _, err := service.CleanAddress(typed); typed != "" && err != nil {
		r.Refuse(name, "must be an http(s) address") // Not quoted, since it may hold a password.
		return ""
	}
	return typed
}

// Typed returns a parameter as it was sent, even if it is bad, to show it in its form again.
func (r *Request) Typed(name string) string {
	return console.WithoutLogins(strings.ToValidUTF8(r.values.Get(name), ""))
}

// TakeProblem returns the message of a bad parameter, if there is one, and forgets it.
func (r *Request) TakeProblem() (message string) {
	if r.Err != nil {
		message, r.Err = r.Err.Error(), nil
	}
	return message
}

// Clean returns a typed address in the form that is safe to show: without its login.
func Clean(typed string) string {
	clean, _ := service.CleanAddress(typed)
	return clean
}

// RequiredAddress is Address for a parameter that must be given.
func (r *Request) RequiredAddress(name string) string {
	typed := r.Address(name)
	if typed == "" {
		r.Refuse(name, "is required")
	}
	return typed
}

// HostParam reads the parameter "host".
func (r *Request) HostParam() string {
	host, err := service.HostName(r.Text("host"))
	if err != nil {
		r.Refuse("host", "must be a host name")
	}
	return host
}

// URLQuery reads the parameters that select URLs.
func (r *Request) URLQuery() storage.URLQuery {
	return storage.URLQuery{State: Choice(r, "state", service.URLStates()...), Reason: Choice(r, "reason", service.Reasons()...), Host: r.HostParam()}
}

// Link returns the address of a route. pairs are names and values, and an empty value is left out.
func (r *Request) Link(route string, pairs ...string) string {
	return r.Base + withQuery(route, url.Values{}, pairs)
}

// Here returns this page's address, with some parameters changed.
func (r *Request) Here(pairs ...string) string {
	query := r.URL.Query()
	query.Del("view")
	query.Del("theme")
	query.Del("done")
	query.Del("cursor") // It belongs to one page of a list.
	if query.Has("url") {
		query.Set("url", console.WithoutLogins(query.Get("url")))
	}
	// A browser would take a path that starts with two slashes for a host.
	return r.Base + withQuery("/"+strings.TrimLeft(r.URL.EscapedPath(), "/"), query, pairs)
}

func withQuery(route string, query url.Values, pairs []string) string {
	for i := 0; i+1 < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	if len(query) == 0 {
		return route
	}
	return route + "?" + query.Encode()
}

// Seq reads the number of an item from the path.
func (r *Request) Seq() uint64 {
	seq, err := strconv.ParseUint(r.PathValue("seq"), 10, 64)
	if err != nil {
		r.Refuse("seq", "must be the number of an item")
	}
	return seq
}
