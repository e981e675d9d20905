package process

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

func checkSandbox() error {
	if landlockVersion() < landlockWithTruncate {
		return errors.New("this system cannot enforce a sandbox: it takes Landlock, in Linux 6.2 or newer")
	}
	_, err := auditArchitecture()
	return err
}

// enforceSandbox limits the calling thread to what cmd.Sandbox lists and what any program needs to start.
func enforceSandbox(cmd Command, version int) error {
	if err := checkSandbox(); err != nil {
		return err
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: governed(version)}
	if version >= landlockWithScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	rules, err := newRuleset(attr)
	if err != nil {
		return err
	}
	defer rules.close()
	rules.allowEach(reading, followLinks, "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
		"/etc/ld.so.cache", "/etc/localtime", "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs", "/etc/pki/ca-trust",
		"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/dev/zero", "/dev/random", "/dev/urandom", cmd.Path)
	rules.allowEach(everything, followLinks, os.DevNull)
	rules.allowEach(reading, refuseLinks, cmd.Sandbox.Read...)
	rules.allowEach(everything, refuseLinks, cmd.Sandbox.Write...)
	if !cmd.Sandbox.Network {
		if err := forbidSockets(); err != nil {
			return err
		}
	}
	return rules.enforce()
}

func auditArchitecture() (uint32, error) {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64, nil
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64, nil
	}
	return 0, fmt.Errorf("a sandbox cannot be enforced on %s", runtime.GOARCH)
}

// forbidSockets keeps the calling thread from opening any socket. Landlock's own
// network rules would leave UDP and Unix sockets open on most kernels.
func forbidSockets() error {
	architecture, err := auditArchitecture()
	if err != nil {
		return err
	}
	const (
		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		equal   = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		atLeast = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		answer  = unix.BPF_RET | unix.BPF_K

		numberOffset, architectureOffset = 0, 4
		firstX32Call                     = 1 << 30
	)
	// Every jump leads to the last instruction. Other calling conventions number the calls differently.
	filter := [...]unix.SockFilter{
		{Code: load, K: architectureOffset},
		{Code: equal, K: architecture, Jf: 5},
		{Code: load, K: numberOffset},
		{Code: atLeast, K: firstX32Call, Jt: 3},
		{Code: equal, K: unix.SYS_SOCKET, Jt: 2},
		{Code: equal, K: unix.SYS_IO_URING_SETUP, Jt: 1},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
		{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
