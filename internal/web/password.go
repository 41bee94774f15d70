package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/internal/web/request"
)

const (
	// An address may try guessesAllowed wrong passwords in each guessPeriod.
	guessesAllowed = 20
	guessPeriod    = time.Minute
	maxGuessers    = 10_000
)

// checkPassword takes basic authentication with any user name, or a bearer token.
func (s *Site) checkPassword(w http.ResponseWriter, r *http.Request) *request.Problem {
	if s.Access.Password == "" {
		return nil
	}
	_, offered, given := r.BasicAuth()
	if !given {
		offered, given = strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	}
	problem := wrongPassword()
	if given {
		problem = s.checkSecret(w, r, offered, s.Access.Password)
	}
	if problem != nil && problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="tiptoe", charset="UTF-8"`)
	}
	return problem
}

// checkSecret compares a guess with the password or a token, within the limit on guesses.
func (s *Site) checkSecret(w http.ResponseWriter, r *http.Request, offered, secret string) *request.Problem {
	got, want := sha256.Sum256([]byte(offered)), sha256.Sum256([]byte(secret))
	right := subtle.ConstantTimeCompare(got[:], want[:]) == 1
	switch {
	case !s.guesses.allow(hostOf(r.RemoteAddr), right, time.Now()):
		w.Header().Set("Retry-After", strconv.Itoa(int(guessPeriod.Seconds())))
		return request.NewProblem(http.StatusTooManyRequests, "Too many wrong passwords. Try again in a minute.")
	case right:
		return nil
	}
	return wrongPassword()
}

func wrongPassword() *request.Problem {
	return request.NewProblem(http.StatusUnauthorized, "This server needs its password, with any user name.")
}

// A guessLimit counts each address's wrong passwords in the current period.
type guessLimit struct {
	mu    sync.Mutex
	until time.Time
	wrong map[string]int
}

// allow counts a guess, and reports whether its author may learn how it fared.
func (g *guessLimit) allow(address string, right bool, now time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if now.After(g.until) {
		g.until, g.wrong = now.Add(guessPeriod), map[string]int{}
	}
	if g.wrong[address] >= guessesAllowed || len(g.wrong) >= maxGuessers {
		return false
	}
	if !right {
		g.wrong[address]++
	}
	return true
}
