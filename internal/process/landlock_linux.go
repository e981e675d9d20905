package process

import (
	"errors"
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

// allow grants rights on path and all beneath it, following links.
func (r *ruleset) allow(path string, rights uint64) error { return r.add(path, rights, 0) }

func (r *ruleset) add(path string, rights uint64, openFlags int) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|openFlags, 0)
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
	if err := rules.allow("/", unix.LANDLOCK_ACCESS_FS_READ_DIR); err != nil {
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
		_ = r.add(path, everything, unix.O_NOFOLLOW)
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		r.allowAround(filepath.Join(path, entry.Name()), hidden)
	}
}

// allowExisting grants rights on those of the paths that the thread can reach.
func (r *ruleset) allowExisting(rights uint64, paths ...string) error {
	for _, path := range paths {
		err := r.allow(path, rights)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}
