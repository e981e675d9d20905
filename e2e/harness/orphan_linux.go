package harness

import "syscall"

// noOrphan ends a child when the thread that started it ends, as when a test times out.
func noOrphan() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
