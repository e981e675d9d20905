// Package gateway builds a Tool Gateway that also serves one's own Go tools.
//
//	func main() {
//		gateway.Main(tool.Func("shout", "Say it louder.", shout, tool.ReadOnly()))
//	}
package gateway

import (
	"os"

	"github.com/tool-gateway/gateway/internal/cli"
	"github.com/tool-gateway/gateway/tool"
)

// Main runs the gateway's command line and exits. The tools are served beside the built-in ones.
//
// Call it first in main: to confine commands the gateway starts a second copy of the program, which
// runs whatever comes before this call.
func Main(tools ...tool.Tool) { os.Exit(cli.Main(os.Args[1:], tools)) }
