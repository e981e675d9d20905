package outbound

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
)

// A body of up to inlineBody bytes fits in the socket's buffer. A longer one is written while the
// answer is read, since a server may answer before it has read it all.
const inlineBody = 8 << 10

var errLongHeaders = errors.New("the answer's headers are too long")

// roundTrip sends a request exactly once, on the calling goroutine. [http.Transport] would resend
// it when a reused connection drops, and hands each request through two more goroutines.
// The request's context must outlast the reading of the answer's body.
func (p *pool) roundTrip(c *conn, req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	c.reader = p.readers.Get().(*bufio.Reader)
	c.reader.Reset(&c.input)
	body := &answerBody{ctx: ctx, pool: p, conn: c, unwatch: context.AfterFunc(ctx, c.close)}
	var writeErr error
	if req.ContentLength <= inlineBody {
		writeErr = body.write(req)
	} else {
		go func() { _ = body.write(req) }() // a broken connection fails the read too
	}
	// Even after a failed write there may be an answer that says why.
	resp, err := c.readHeaders(req)
	if err != nil {
		body.release(false)
		return nil, cmp.Or(context.Cause(ctx), writeErr, err)
	}
	body.Reader, body.reusable = resp.Body, !resp.Close && !req.Close && resp.StatusCode >= http.StatusOK
	if resp.Body == http.NoBody {
		body.release(true)
		return resp, nil
	}
	resp.Body = body
	if strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") {
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
		resp.Body, resp.ContentLength = &gunzipped{answerBody: body}, -1
	}
	return resp, nil
}

// readHeaders passes over interim answers, such as 103 Early Hints.
func (c *conn) readHeaders(req *http.Request) (*http.Response, error) {
	c.input.N = maxHeaderBytes
	for {
		resp, err := http.ReadResponse(c.reader, req)
		switch {
		case err != nil && c.input.N <= 0:
			return nil, errLongHeaders
		case err != nil:
			return nil, err
		case resp.StatusCode >= http.StatusOK || resp.StatusCode == http.StatusSwitchingProtocols:
			c.input.N = math.MaxInt64
			return resp, nil
		}
	}
}

// silent reports whether a failed round trip read nothing at all.
func (c *conn) silent() bool { return c.input.N == maxHeaderBytes }

// answerBody gives its connection back once the answer has been read to its end. Close may race with Read.
type answerBody struct {
	io.Reader
	ctx     context.Context
	pool    *pool
	conn    *conn
	unwatch func() bool

	reusable          bool
	written, released atomic.Bool
}

func (b *answerBody) write(req *http.Request) error {
	writer := b.pool.writers.Get().(*bufio.Writer)
	defer b.pool.writers.Put(writer)
	writer.Reset(b.conn.Conn)
	err := cmp.Or(req.Write(writer), writer.Flush())
	b.written.Store(err == nil)
	return err
}

func (b *answerBody) Read(buffer []byte) (int, error) {
	n, err := b.Reader.Read(buffer)
	if errors.Is(err, io.EOF) {
		b.release(true)
	} else if err != nil {
		b.release(false)
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	return n, err
}

func (b *answerBody) Close() error {
	b.release(false)
	return nil
}

func (b *answerBody) release(whole bool) {
	if b.released.Swap(true) {
		return
	}
	// Bytes beyond the answer would pass for the start of the next one.
	if b.unwatch() && whole && b.reusable && b.written.Load() && b.conn.reader.Buffered() == 0 {
		b.pool.put(b.conn)
	} else {
		b.conn.close()
	}
}

// gunzipped waits for the first Read to look at the gzip header, which may not have arrived.
type gunzipped struct {
	*answerBody
	plain *gzip.Reader
}

func (g *gunzipped) Read(buffer []byte) (n int, err error) {
	if g.plain == nil {
		if g.plain, err = gzip.NewReader(g.answerBody); err != nil {
			return 0, err
		}
	}
	return g.plain.Read(buffer)
}
