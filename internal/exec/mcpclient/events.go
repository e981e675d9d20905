package mcpclient

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// eventStream passes server-sent events on to the SDK one at a time, taking the reply out for its exchange.
type eventStream struct {
	io.Closer
	lines    *bufio.Reader
	exchange *exchange
	unread   []byte
	err      error
}

func (s *eventStream) Read(buffer []byte) (int, error) {
	for len(s.unread) == 0 && s.err == nil {
		s.unread, s.err = s.next()
		// A stream that the server ends in good order can be resumed. A broken one is not waited for.
		if s.err != nil && !errors.Is(s.err, io.EOF) && !s.exchange.answered() {
			s.exchange.abort(s.err)
		}
	}
	if len(s.unread) == 0 {
		return 0, s.err
	}
	n := copy(buffer, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// next returns one event, with its data on one line.
func (s *eventStream) next() (event []byte, err error) {
	var data []byte
	for err == nil {
		var line []byte
		if line, err = s.readLine(s.exchange.limit - int64(len(event)+len(data))); len(line) == 0 {
			break
		}
		if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(append(data, value...), ' ')
		} else {
			event = append(append(event, line...), '\n')
		}
	}
	reply := parseReply(data)
	switch {
	case reply != nil:
		data = s.exchange.accept(reply, data)
	case err != nil:
		return nil, err // half an event would fail the SDK's whole session
	}
	return fmt.Appendf(event, "data:%s\n\n", bytes.TrimSpace(data)), err
}

// readLine returns a line without its ending.
func (s *eventStream) readLine(limit int64) ([]byte, error) {
	var line []byte
	for {
		chunk, err := s.lines.ReadSlice('\n')
		if line = append(line, chunk...); int64(len(line)) > limit {
			return nil, errTooLarge
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimRight(line, "\r\n"), err
		}
	}
}
