package postgres

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// accountFor says who runs the cluster in dir, since Postgres refuses to run
// as root: its owner, or else a system account. It is nil unless this process is root's.
func accountFor(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	if owner, err := ownerOf(dir); err == nil && owner.Uid != 0 {
		return owner, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		// On macOS nobody is -2.
		uid, uidErr := strconv.ParseInt(account.Uid, 10, 64)
		gid, gidErr := strconv.ParseInt(account.Gid, 10, 64)
		return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
	}
	return nil, errors.New("it cannot run as root, and there is no user postgres or nobody: add one, or run the gateway as another user")
}

func ownerOf(path string) (*syscall.Credential, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil {
		return nil, &os.PathError{Op: "stat", Path: path, Err: err}
	}
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, nil
}

// handOver gives the account a cluster that root has just made or has copied from a backup.
func handOver(dir string, account *syscall.Credential) error {
	if account == nil {
		return nil
	}
	if owner, err := ownerOf(dir); err != nil || owner.Uid == account.Uid {
		return err
	}
	return changeTree(dir, func(path string, _ fs.DirEntry) error {
		return os.Lchown(path, int(account.Uid), int(account.Gid))
	})
}

// changeTree changes dir itself last, so that its state shows whether the work was finished.
func changeTree(dir string, change func(path string, entry fs.DirEntry) error) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	var top fs.DirEntry
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == dir {
			top = entry
			return err
		}
		return change(path, entry)
	})
	if err != nil {
		return err
	}
	return change(dir, top)
}
