//go:build !unix

package outbound

import "net"

// hungUp leaves it to the transport's reader to notice a closed connection.
func hungUp(net.Conn) bool { return false }
