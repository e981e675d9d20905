package process

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock is called directly because its Go library restricts every thread of
// a process, and here each thread is restricted differently.

// The versions of Landlock that added something that is used here.
const (
	landlockWithRename   = 2 // before it, no file can be moved between directories
	landlockWithTruncate = 3
	landlockWithScopes   = 6
)

const (
	everything = ^uint64(0)
	reading    = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// fileRights are those that mean something for a file that is not a directory.
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

// landlockVersion is 0 without Landlock.
func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// governed is every right over files and directories that a version of Landlock can withhold.
func governed(version int) uint64 {
	rights := uint64(unix.LANDLOCK_ACCESS_FS_REFER - 1)
	if version >= landlockWithRename {
		rights |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if version >= landlockWithTruncate {
		rights |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	return rights
}

type ruleset struct {
	fd       uintptr
	governed uint64
}

func newRuleset(attr unix.LandlockRulesetAttr) (*ruleset, error) {
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	return &ruleset{fd: fd, governed: attr.Handled_access_fs}, nil
}

func (r *ruleset) close() { _ = unix.Close(int(r.fd)) }

// links says whether a path may lead through symbolic links.
type links uint64

const (
	followLinks links = 0
	// refuseLinks is for places where a child could have planted one.
	refuseLinks links = unix.RESOLVE_NO_SYMLINKS
)

// allow grants rights on path and all beneath it.
func (r *ruleset) allow(path string, rights uint64, via links) error {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: uint64(via)})
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer closeAll([]int{fd})
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.governed, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return &fs.PathError{Op: "landlock_add_rule", Path: path, Err: errno}
	}
	return nil
}

// enforce restricts the calling thread.
func (r *ruleset) enforce() error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, r.fd, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

// enforceAllBut keeps the thread from the hidden paths without a mount. Landlock
// can only grant, so it grants each neighbour of those paths and of their parents.
func enforceAllBut(hidden []string, version int) error {
	rules, err := newRuleset(unix.LandlockRulesetAttr{Handled_access_fs: governed(version)})
	if err != nil {
		return err
	}
	defer rules.close()
	if err := rules.allow("/", unix.LANDLOCK_ACCESS_FS_READ_DIR, followLinks); err != nil {
		return err
	}
	rules.allowAround("/", hidden)
	return rules.enforce()
}

// allowAround ignores errors: what cannot be listed or granted stays forbidden.
func (r *ruleset) allowAround(path string, hidden []string) {
	if slices.Contains(hidden, path) {
		return
	}
	if !slices.ContainsFunc(hidden, func(h string) bool { return within(h, path) }) {
		_ = r.allow(path, everything, refuseLinks)
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		r.allowAround(filepath.Join(path, entry.Name()), hidden)
	}
}

// allowEach ignores errors, as allowAround does.
func (r *ruleset) allowEach(rights uint64, via links, paths ...string) {
	for _, path := range paths {
		_ = r.allow(path, rights, via)
	}
}
