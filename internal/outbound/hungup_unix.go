//go:build unix

package outbound

import (
	"errors"
	"net"
	"syscall"
)

// hungUp reports whether an idle HTTP/1 connection has ended.
// Anything waiting to be read is a farewell: a TLS alert or a 408.
func hungUp(conn net.Conn) bool {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return true
	}
	quiet := false
	err = raw.Control(func(fd uintptr) {
		var first [1]byte
		_, _, err := syscall.Recvfrom(int(fd), first[:], syscall.MSG_PEEK) // Go's sockets never block
		quiet = errors.Is(err, syscall.EAGAIN)
	})
	return err != nil || !quiet
}
