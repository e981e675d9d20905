//go:build !linux

package process

import (
	"errors"
	"os"
	"syscall"
)

// Outside Linux nothing is confined, and a tree is its process group.

func isolations() []isolation { return []isolation{unconfined} }

func (isolation) caveat() string {
	return "commands are confined only on Linux: here they can read the gateway's keys"
}

func (isolation) spawnerAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func childAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func ownBinary() (string, error) { return os.Executable() }

func checkSandbox() error { return errors.New("this system cannot enforce a sandbox: it takes Linux") }

type confinement struct{}

func newConfinement(setup) (*confinement, error) { return &confinement{}, nil }

func (*confinement) enter(cmd Command) error {
	if cmd.Sandbox != nil {
		return checkSandbox()
	}
	return nil
}

type orphanage struct{}

func newOrphanage() (*orphanage, error) { return &orphanage{}, nil }

func (*orphanage) list(map[int]*tree) []orphan { return nil }

func markChildren(uint64) error { return nil }
