package boltfile

import (
	"errors"
	"os"

	bolt "go.etcd.io/bbolt"
)

// copyBatchBytes bounds what a copy holds in memory. An entry counts for entryBytes beside its key and value.
const copyBatchBytes, entryBytes = 4 << 20, 128

// Copy is a new file that is being filled, a bucket at a time.
type Copy struct {
	db     *bolt.DB
	tx     Tx
	path   [][]byte
	bucket *bolt.Bucket
	held   int
}

// CopyTo makes the empty file at path one that can take the place of m's, with only what fill puts there. A copy of the
// pages would also have all that was ever deleted or replaced. The file is not synced.
func (m *Moment) CopyTo(path string, fill func(from *bolt.Tx, to *Copy) error) (err error) {
	c := new(Copy)
	if c.db, err = bolt.Open(path, 0o600, &bolt.Options{NoFreelistSync: true, NoSync: true, NoGrowSync: true}); err != nil {
		return err
	}
	var size int64
	if c.tx.Tx, err = c.db.Begin(true); err == nil {
		if err = m.View(func(from *bolt.Tx) error { return fill(from, c) }); err == nil {
			size, err = c.finish(m)
		}
		_ = c.tx.Rollback() // it fails only after a commit
	}
	if err := errors.Join(err, c.db.Close()); err != nil {
		return err
	}
	return os.Truncate(path, size)
}

func (c *Copy) finish(of *Moment) (size int64, err error) {
	if err := c.Enter(0, []byte(stampBucket)); err != nil {
		return 0, err
	}
	if err := c.tx.stamp(of.file.format, seal{TxID: uint64(c.tx.ID()), Sum: c.tx.seal.Sum, Standing: of.seal.Standing}); err != nil {
		return 0, err
	}
	if err := c.commit(); err != nil {
		return 0, err
	}
	return c.tx.Size(), nil
}

// Enter makes a bucket with this sequence, and those above it, and sends what follows there.
func (c *Copy) Enter(sequence uint64, path ...[]byte) error {
	c.path = path
	if err := c.findBucket(); err != nil {
		return err
	}
	c.tx.seal.Sum += sequence
	return c.bucket.SetSequence(sequence)
}

func (c *Copy) findBucket() error {
	var parent Parent = c.tx.Tx
	for _, name := range c.path {
		if err := c.tx.EnsureBucket(parent, name); err != nil {
			return err
		}
		c.bucket = parent.Bucket(name)
		parent = c.bucket
	}
	c.bucket.FillPercent = 1 // the keys come in order
	return nil
}

// Put is Tx.Put in the bucket that was entered last.
func (c *Copy) Put(key, value []byte) error {
	if err := c.tx.Put(c.bucket, key, value); err != nil {
		return err
	}
	return c.count(len(key) + len(value))
}

// Append is Tx.Append in the bucket that was entered last.
func (c *Copy) Append(value []byte) error {
	if _, err := c.tx.Append(c.bucket, value); err != nil {
		return err
	}
	return c.count(len(value))
}

func (c *Copy) count(size int) error {
	if c.held += size + entryBytes; c.held < copyBatchBytes {
		return nil
	}
	return c.commit()
}

// commit goes on in a new transaction.
func (c *Copy) commit() error {
	if err := c.tx.Commit(); err != nil {
		return err
	}
	next, err := c.db.Begin(true)
	if err != nil {
		return err
	}
	c.tx.Tx, c.held = next, 0
	return c.findBucket()
}
