package rest

import (
	"net"
	"net/http"
)

// ConnState is for [http.Server]. It holds up the accepting of connections while the most are open.
func (s *Server) ConnState(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		select {
		case s.connections <- struct{}{}:
		case <-s.Pipeline.Life().Done():
		}
	case http.StateClosed, http.StateHijacked:
		select {
		case <-s.connections:
		default:
		}
	}
}

// crowded has each connection closed after its answer, so that idle ones do not keep new ones out.
func (s *Server) crowded() bool { return 4*len(s.connections) > 3*s.MaxConnections }
