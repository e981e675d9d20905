//go:build !linux

package harness

import "syscall"

// noOrphan asks for nothing: only Linux can tie a child to its parent.
func noOrphan() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
