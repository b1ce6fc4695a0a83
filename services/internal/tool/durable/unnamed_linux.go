package durable

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// createUnnamed returns a file that vanishes with the process, until name gives it the name of a draft in dir.
func createUnnamed(dir string) (file *os.File, name func() (string, error), err error) {
	if file, err = os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o600); err != nil {
		return nil, nil, err
	}
	self := fmt.Sprint("/proc/self/fd/", file.Fd())
	if _, err := os.Stat(self); err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, func() (string, error) {
		draft := filepath.Join(dir, draftPrefix+rand.Text())
		return draft, os.NewSyscallError("linkat", unix.Linkat(unix.AT_FDCWD, self, unix.AT_FDCWD, draft, unix.AT_SYMLINK_FOLLOW))
	}, nil
}
