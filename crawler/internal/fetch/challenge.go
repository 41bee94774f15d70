package fetch

import (
	"context"
	"net/http"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/crawler/internal/recognize"
	"github.com/tiptoe/tiptoe/filters"
)

// challengePrefix is how much of a refusal's body is read, to see whether it is a bot check.
const challengePrefix = 32 << 10

// mayBeChallenge reports whether an answer that the status gate refused is of the kind that bot checks give.
func (o *Outcome) mayBeChallenge(v *Visit) bool {
	switch o.Status {
	case http.StatusAccepted, http.StatusUnauthorized, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return o.Reason == filters.HTTPStatus && v.routed() && strings.Contains(o.Header.Get("Content-Type"), "html")
	}
	return false
}

// readChallenge looks at the start of a refusal's body. If that cannot be read, the status stands.
func (o *Outcome) readChallenge(ctx context.Context, v *Visit, response *http.Response, body *buffer) {
	source, closeDecoders, err := decode(response.Body, o.Header.Get("Content-Encoding"), body.peeker)
	if err != nil {
		return
	}
	defer closeDecoders()
	if body.fill(ctx, source, challengePrefix) == nil {
		o.checkChallenge(v, body.data)
	}
}

// checkChallenge refuses a body that is a bot check, where no page was expected.
func (o *Outcome) checkChallenge(v *Visit, body []byte) {
	text, _ := filters.DecodeText(body[:min(len(body), challengePrefix)], o.Header.Get("Content-Type"))
	o.refuseChallenge(recognize.Challenge(v.URL, new(page.Parse(text, v.URL, "")), text))
}

// refuseChallenge takes a verdict of package recognize, and reports whether there was one.
func (o *Outcome) refuseChallenge(verdict string) bool {
	if verdict == "" {
		return false
	}
	if _, status := filters.CheckStatus(o.Status); status != "" && o.Status != 0 {
		verdict += ", as " + status
	}
	return o.refuse(filters.Challenge, verdict)
}
