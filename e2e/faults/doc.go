// Package faults holds the gateway to its promises while things break around it.
//
// Three gateways share a Postgres. Seeded clients send calls, duplicates and retries through invoke,
// turns and MCP, to an upstream that counts effects. Meanwhile gateways are killed and frozen,
// Postgres crashes and networks fail. Afterwards answers, effects and records are compared.
//
// The seed fixes each call and the order of the faults, but not how they interleave.
// The ordinary test injects each fault once. The long run is
//
//	go test ./e2e/faults -v -timeout 30m -args -calls 100000 -faults 200
//
// It needs Linux.
package faults
