package boltfile

import (
	"errors"
	"fmt"
	"os"

	bolt "go.etcd.io/bbolt"
)

// Snapshot copies a and b as they are at one moment, while reads and writes go on, and verifies the copies. It takes
// files, not writers, since no page is reused until a copy is done: a slow reader would make a and b grow.
func Snapshot(a, b *File, toA, toB *os.File) error {
	a.writing.Lock()
	resume := func() { a.writing.Unlock() }
	err := a.View(func(inA *bolt.Tx) error {
		return b.View(func(inB *bolt.Tx) error {
			resume()
			resume = func() {}
			if _, err := inA.WriteTo(toA); err != nil {
				return err
			}
			_, err := inB.WriteTo(toB)
			return err
		})
	})
	if resume(); err != nil {
		return fmt.Errorf("copy %s and %s: %w", a.path, b.path, err)
	}
	return errors.Join(a.verifyCopy(toA), b.verifyCopy(toB))
}

func (f *File) verifyCopy(copied *os.File) error {
	err := Verify(copied, f.path)
	if damage, ok := errors.AsType[*DamageError](err); ok {
		return f.damaged(damage.Cause)
	}
	return err
}
