// This is the gateway with three Go tools compiled in.
package main

import (
	"log"

	"github.com/tool-gateway/gateway"
	"github.com/tool-gateway/gateway/tool"
)

func main() {
	logEvent := tool.Func("log_event", "Add a line to this conversation's log, events.log.", appendEvent)
	codeStats := tool.Func("code_stats", "Count the lines of a source file in the workspace.", countLines, tool.ReadOnly())

	logError, err := tool.Bind(logEvent, map[string]any{"level": "error"},
		tool.Named("log_error", "Record an error in this conversation's log."))
	if err != nil {
		log.Fatal(err)
	}
	gateway.Main(logEvent, logError, codeStats)
}
