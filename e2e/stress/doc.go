// Package stress holds the runs that load a gateway: overload, soak and growth.
//
// As ordinary tests they are scaled down and judge no timings. At full size, on Linux:
//
//	go test ./e2e/stress -v -timeout 1h -full [-run Overload|Soak|Growth]
package stress
