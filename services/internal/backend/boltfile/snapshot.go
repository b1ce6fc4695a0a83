package boltfile

import (
	"errors"

	bolt "go.etcd.io/bbolt"
)

// Moment is a file as one commit left it.
type Moment struct {
	file *File
	tx   *bolt.Tx
	head head
	seal seal
}

// Snapshot verifies a and b as they are at one moment, and calls use with them, while reads and writes go on. No page
// is reused until use returns, so it must not wait for a client: a and b would grow.
func Snapshot(a, b *File, use func(a, b *Moment) error) error {
	inA, inB := &Moment{file: a}, &Moment{file: b}
	defer inA.end()
	defer inB.end()
	a.writing.Lock()
	b.writing.Lock()
	err := errors.Join(inA.begin(), inB.begin())
	b.writing.Unlock()
	a.writing.Unlock()
	for _, m := range []*Moment{inA, inB} {
		if err == nil {
			err = m.verify()
		}
	}
	if err != nil {
		return err
	}
	return use(inA, inB)
}

// begin needs the file's writes held up, so that the head is the transaction's.
func (m *Moment) begin() error {
	return m.file.guard(func() (err error) {
		m.tx, err = m.file.begin(false)
		m.head = readHead(m.file.file)
		return err
	})
}

func (m *Moment) end() {
	if m.tx != nil {
		_ = m.tx.Rollback() // it fails only for a transaction that has ended
	}
}

// verify keeps a copy, which gets a checksum of its own, from making damage look sound.
func (m *Moment) verify() error {
	found, err := m.head.verify(m.file.file, m.file.path, anyFormat)
	if damage, ok := errors.AsType[*DamageError](err); ok {
		return m.file.damaged(damage.Cause)
	}
	m.seal = found.seal
	return err
}

// View is File.View at this moment.
func (m *Moment) View(read func(*bolt.Tx) error) error {
	return m.file.guard(func() error { return read(m.tx) })
}
