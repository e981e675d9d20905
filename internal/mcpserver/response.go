package mcpserver

import (
	"bytes"
	"net/http"
	"sync"
)

// listingMark stands for the tools in a result. A client's text cannot imitate it, since its quotes would be escaped.
const listingMark = `"tools":"listing"`

// response is what the SDK writes to. Until the first byte, the answer can still become an HTTP refusal.
type response struct {
	writer http.ResponseWriter

	mu      sync.Mutex
	started bool
	refusal error
	// listing replaces listingMark. The SDK would scan and copy all of it twice for each request.
	listing []byte
}

func (r *response) Header() http.Header { return r.writer.Header() }

// start reports whether the SDK's answer is to be sent.
func (r *response) start() (listing []byte, send bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started = r.refusal == nil
	return r.listing, r.started
}

func (r *response) WriteHeader(status int) {
	if _, send := r.start(); send {
		r.writer.WriteHeader(status)
	}
}

func (r *response) Write(data []byte) (int, error) {
	listing, send := r.start()
	switch {
	case !send:
		return len(data), nil
	case listing == nil:
		return r.writer.Write(data)
	}
	for i, part := range bytes.Split(data, []byte(listingMark)) {
		if i > 0 {
			// A failed write fails the next one too.
			_, _ = r.writer.Write([]byte(`"tools":`))
			_, _ = r.writer.Write(listing)
		}
		if _, err := r.writer.Write(part); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// FlushError is what [http.ResponseController] calls.
func (r *response) FlushError() error {
	if _, send := r.start(); !send {
		return nil
	}
	return http.NewResponseController(r.writer).Flush()
}

func (r *response) setListing(listing []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listing = listing
}

// ifUnstarted makes a change, and reports true, unless the response has begun.
func (r *response) ifUnstarted(change func()) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.started {
		change()
	}
	return !r.started
}

// refuse drops the SDK's answer in favour of err, and reports whether there was still time to.
func (r *response) refuse(err error) bool { return r.ifUnstarted(func() { r.refusal = err }) }

// finish returns the refusal, if there is one.
func (r *response) finish() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.refusal
}
