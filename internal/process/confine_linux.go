package process

import (
	"errors"
	"fmt"
	"math"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// mountNamespace covers the hidden paths. It is for root, who keeps its powers over the machine.
	mountNamespace isolation = "mount namespace"
	// userNamespace lets any user cover them.
	userNamespace isolation = "user namespace"
	// landlockOnly grants everything beside them, where namespaces are forbidden.
	landlockOnly isolation = "Landlock"
)

// revealingCapabilities would let root uncover a path, or read a disk or memory directly.
const revealingCapabilities uint64 = 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_SYS_PTRACE | 1<<unix.CAP_DAC_READ_SEARCH |
	1<<unix.CAP_SYS_RAWIO | 1<<unix.CAP_SYS_MODULE | 1<<unix.CAP_SYS_BOOT | 1<<unix.CAP_MKNOD |
	1<<unix.CAP_PERFMON | 1<<unix.CAP_BPF | 1<<unix.CAP_CHECKPOINT_RESTORE

func isolations() []isolation {
	// Other processes see the paths uncovered, and /proc/PID/root leads to their view.
	// Landlock or a user namespace has to bar that way.
	if os.Geteuid() == 0 && landlockVersion() >= landlockWithRename {
		return []isolation{mountNamespace, userNamespace, landlockOnly}
	}
	return []isolation{userNamespace, landlockOnly}
}

func (i isolation) caveat() string {
	switch {
	case i == unconfined:
		return "commands are not confined: they can read the gateway's keys"
	case i == landlockOnly:
		return "namespaces are unavailable: commands cannot create or remove files directly in the directories above the data directory"
	case landlockVersion() < landlockWithRename:
		return "Landlock is unavailable: commands that run at the same time can read each other's environment"
	}
	return ""
}

func (i isolation) spawnerAttr() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if i == mountNamespace {
		attr.Cloneflags = unix.CLONE_NEWNS
	}
	if i == userNamespace {
		attr.Cloneflags = unix.CLONE_NEWNS | unix.CLONE_NEWUSER
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
		uid, gid, count := os.Geteuid(), os.Getegid(), 1
		if uid == 0 {
			gid, count = 0, math.MaxInt32
			attr.GidMappingsEnableSetgroups = true
		}
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: count}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: count}}
	}
	return attr
}

// confinement is what the spawner does to the thread that forks a child.
type confinement struct {
	setup
	landlock int
	// unlimited forbids no file. Each use of it still makes a Landlock domain, from
	// which the memory, environment and files of no outside process can be reached.
	unlimited *ruleset
}

func newConfinement(wanted setup) (*confinement, error) {
	c := &confinement{setup: wanted, landlock: landlockVersion()}
	// The spawner's memory holds the environments of its children.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, err
	}
	switch c.Isolation {
	case unconfined:
		return c, nil
	case landlockOnly:
		if c.landlock == 0 {
			return nil, errors.New("the kernel does not offer it")
		}
		return c, nil
	}
	// The gateway's command line, which anyone may read, can hold a database URL.
	if err := cover(append(c.Hidden, fmt.Sprintf("/proc/%d", os.Getppid()))); err != nil {
		return nil, err
	}
	if c.landlock < landlockWithRename {
		return c, nil
	}
	var err error
	if c.unlimited, err = newRuleset(unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER}); err != nil {
		return nil, err
	}
	return c, c.unlimited.allow("/", everything, followLinks)
}

// cover mounts something empty over each path, in this mount namespace alone.
func cover(paths []string) error {
	// Mounts that the machine makes later still arrive; ours do not leave.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("mount: %w", err)
	}
	for _, path := range paths {
		err := unix.Mount("hidden", path, "tmpfs", unix.MS_RDONLY, "mode=555")
		if errors.Is(err, unix.ENOTDIR) {
			err = unix.Mount(os.DevNull, path, "", unix.MS_BIND, "")
		}
		// A path that is gone lay under one that is already covered.
		if err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("cover %s: %w", path, err)
		}
	}
	return nil
}

// enter confines the calling thread for good.
func (c *confinement) enter(cmd Command) error {
	if c.Isolation == unconfined && cmd.Sandbox == nil {
		return nil
	}
	err := dropPrivileges()
	if err == nil && c.unlimited != nil {
		err = c.unlimited.enforce()
	}
	if err == nil && c.Isolation == landlockOnly {
		err = enforceAllBut(c.Hidden, c.landlock)
	}
	if err == nil && cmd.Sandbox != nil {
		err = enforceSandbox(cmd, c.landlock)
	}
	if err != nil {
		return fmt.Errorf("confine it: %w", err)
	}
	return nil
}

func dropPrivileges() error {
	// Without this, exec would hand root its capabilities back.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	for i, dropped := range [2]uint32{uint32(revealingCapabilities & math.MaxUint32), uint32(revealingCapabilities >> 32)} {
		sets[i].Effective &^= dropped
		sets[i].Permitted &^= dropped
		sets[i].Inheritable &^= dropped
	}
	return unix.Capset(&header, &sets[0])
}
