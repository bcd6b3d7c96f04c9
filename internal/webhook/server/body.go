package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/capz-guard/capz-guard/internal/webhook/review"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// These limit the requests in flight. Large bodies have an allowance of their own,
// so that a few of them cannot hold up the ordinary ones.
const (
	smallBody     = 64 << 10
	smallInFlight = 128
	// largeInFlight is the memory for large bodies and their indexes, enough for one of the largest and a
	// few more. The garbage that they leave takes about three times as much until it is collected.
	largeInFlight = 40 << 20
)

// refusal is a request that gets an HTTP error and no review.
type refusal struct {
	code  int
	cause error
}

// bodyReader reads request bodies within the limits.
type bodyReader struct {
	small, large *semaphore.Weighted
	buffers      sync.Pool
}

func newBodyReader() *bodyReader {
	return &bodyReader{
		small:   semaphore.NewWeighted(smallInFlight),
		large:   semaphore.NewWeighted(largeInFlight),
		buffers: sync.Pool{New: func() any { return new(requestBuffers) }},
	}
}

// requestBuffers is the memory of one request. Small ones are used again.
type requestBuffers struct {
	body   bytes.Buffer
	parser object.Parser
	reply  []byte

	allowance *semaphore.Weighted
	weight    int64
}

// read checks a request and reads its body. The caller must release the buffers.
func (in *bodyReader) read(ctx context.Context, w http.ResponseWriter, r *http.Request) (*requestBuffers, *refusal) {
	if refused := checkHeaders(w, r); refused != nil {
		return nil, refused
	}
	allowance, weight := in.small, int64(1)
	if length := r.ContentLength; length < 0 || length > smallBody {
		if length < 0 {
			length = review.MaxSize
		}
		allowance, weight = in.large, length+object.IndexSize(length)
	}
	if !allowance.TryAcquire(weight) && allowance.Acquire(ctx, weight) != nil {
		return nil, &refusal{http.StatusTooManyRequests, errors.New("too many requests are in flight; retry")}
	}

	var ws *requestBuffers
	if allowance == in.small {
		ws = in.buffers.Get().(*requestBuffers)
	} else {
		ws = new(requestBuffers)
	}
	ws.allowance, ws.weight = allowance, weight
	ws.body.Reset()
	ws.body.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
	body := r.Body
	if r.ContentLength < 0 {
		body = http.MaxBytesReader(w, body, review.MaxSize)
	}
	if _, err := ws.body.ReadFrom(body); err != nil {
		in.release(ws)
		return nil, readRefusal(err)
	}
	return ws, nil
}

func (in *bodyReader) release(ws *requestBuffers) {
	ws.allowance.Release(ws.weight)
	if ws.allowance == in.small {
		in.buffers.Put(ws)
	}
}

func checkHeaders(w http.ResponseWriter, r *http.Request) *refusal {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return &refusal{http.StatusMethodNotAllowed, fmt.Errorf("the method is %s, but must be POST", object.Quote(r.Method))}
	}
	if contentType := r.Header.Get("Content-Type"); contentType != "application/json" {
		if mediaType, _, _ := mime.ParseMediaType(contentType); mediaType != "application/json" {
			return &refusal{http.StatusUnsupportedMediaType, fmt.Errorf("the content type is %s, but must be application/json", object.Quote(contentType))}
		}
	}
	if r.ContentLength > review.MaxSize {
		return &refusal{http.StatusRequestEntityTooLarge, review.ErrTooLarge}
	}
	return nil
}

func readRefusal(err error) *refusal {
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		return &refusal{http.StatusRequestEntityTooLarge, review.ErrTooLarge}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return &refusal{http.StatusRequestTimeout, errors.New("the body did not arrive in time")}
	}
	return &refusal{http.StatusBadRequest, fmt.Errorf("reading the body: %w", err)}
}
