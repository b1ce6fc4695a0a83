package boltfile

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"
)

// DamageError means that a file does not hold what was written to it.
type DamageError struct {
	Path, Cause string
	// WayBack tells the operator what to do. It may be empty.
	WayBack string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s is damaged: %s%s", e.Path, e.Cause, e.WayBack)
}

// ErrDamaged is for a transaction to return, wrapped or not, when it finds what can't have been written. The caller
// then gets a *DamageError.
var ErrDamaged = errors.New("a key or a value is unreadable")

// OnDamage sets where damage is reported, once, and what its error ends with. The file may not be in use yet.
func (f *File) OnDamage(logger *slog.Logger, wayBack string) { f.logger, f.wayBack = logger, wayBack }

// Damage returns the first damage that was met since the file was opened, or nil. From then on the file takes no
// writes, and what a read doesn't find may be there all the same.
func (f *File) Damage() error {
	if damage := f.damage.Load(); damage != nil {
		return damage
	}
	return nil
}

func (f *File) damaged(cause any) error {
	if f.damage.CompareAndSwap(nil, &DamageError{f.path, fmt.Sprint(cause), f.wayBack}) {
		f.logger.Error("a file is damaged, and takes no more writes", "error", f.Damage())
	}
	return f.Damage()
}

// guard turns bbolt's panics, and faults in its memory map, into errors.
func (f *File) guard(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = f.damaged(cause)
		}
	}()
	if err = use(); errors.Is(err, ErrDamaged) {
		return f.damaged(err)
	}
	return err
}

// begin must run under guard. It refuses a file that is cut short or that has fallen back to an earlier commit.
func (f *File) begin(writable bool) (*bolt.Tx, error) {
	if f.stuck.Load() {
		return nil, f.damaged("its head is unreadable")
	}
	// With no sound meta page, Begin panics while it holds locks that every other transaction needs.
	if _, sound := readMeta(f.file, f.pageSize); !sound {
		_, sound = readMeta(f.file, 0)
		if err := f.reaches(2 * f.pageSize); err != nil {
			return nil, err
		} else if !sound {
			return nil, f.damaged("its head is unreadable")
		}
	}
	known, returned := f.seal.Load().TxID, false
	defer func() {
		if !returned {
			f.stuck.Store(true)
		}
	}()
	tx, err := f.db.Begin(writable)
	if returned = true; err != nil {
		return nil, err
	}
	if writable {
		known++
	}
	if err = f.reaches(tx.Size()); err == nil && uint64(tx.ID()) < known {
		err = f.damaged("its last commit is gone")
	}
	if err != nil {
		_ = tx.Rollback() // it fails only for a transaction that has ended
		return nil, err
	}
	return tx, nil
}

func (f *File) reaches(size int64) error {
	var last [1]byte
	_, err := f.file.ReadAt(last[:], size-1)
	if errors.Is(err, io.EOF) {
		return f.damaged("it is cut short")
	}
	return err
}

// commitWatch is bbolt's logger. When a commit fails, as on a full disk, bbolt logs that and then walks the whole
// file in a goroutine of its own, where damage would end the process. The log call is the only moment between the
// two, so it checks the file and, if need be, leaves the commit by a panic that guard recovers.
type commitWatch struct {
	bolt.Logger
	file       *File
	committing atomic.Bool
}

func (*commitWatch) Debugf(string, ...any) {}

func (w *commitWatch) Errorf(string, ...any) {
	if !w.committing.Swap(false) {
		return
	}
	if _, err := verify(w.file.file, w.file.path, anyFormat); err != nil {
		if damage, ok := errors.AsType[*DamageError](err); ok {
			panic(damage.Cause)
		}
	}
}
