package web

import (
	"errors"
	"net/http"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

// adapt is the one place where errors become answers.
func (s *Site) adapt(handle request.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, raw *http.Request) {
		r := request.New(raw)
		err := handle(w, r)
		if err == nil {
			return
		}
		p, told := errors.AsType[*request.Problem](err)
		switch {
		case told:
		case service.KindOf(err) == service.Invalid:
			p = request.BadRequest("The request is wrong: %v.", err)
		case service.KindOf(err) == service.Conflict:
			p = request.NewProblem(http.StatusConflict, "That cannot be done: %v.", err)
		case errors.Is(err, storage.ErrNotFound):
			p = request.NotFound("That is no longer stored.")
		case r.Context().Err() != nil:
			p = request.NewProblem(http.StatusServiceUnavailable, "The server is stopping.")
		default:
			s.Log.Warn("%s %s: %v", r.Method, r.URL.EscapedPath(), err)
			p = request.NewProblem(http.StatusInternalServerError, "The server failed. Its log has the cause, and `tiptoe db verify` checks the database.")
		}
		if request.IsAPI(raw) || s.view.RenderProblem(w, r, p) != nil {
			p.SendBare(w, raw)
		}
	})
}
