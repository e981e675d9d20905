// Command gateway is Tool Gateway with its built-in tools.
package main

import "github.com/tool-gateway/gateway"

func main() { gateway.Main() }
