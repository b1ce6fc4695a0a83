package boltfile

import (
	"encoding/binary"
	"strconv"

	bolt "go.etcd.io/bbolt"
)

// View runs read in a transaction.
func (f *File) View(read func(*bolt.Tx) error) error {
	return f.guard(func() error {
		tx, err := f.begin(false)
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // it fails only for a transaction that has ended
		return read(tx)
	})
}

// Update runs write in a transaction, and commits unless that fails or changes nothing.
func (f *File) Update(write func(*Tx) error) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	if err := f.Damage(); err != nil {
		return err
	}
	return f.guard(func() error {
		inner, err := f.begin(true)
		if err != nil {
			return err
		}
		// bbolt's own Update would answer a panic by walking the damaged file, in a goroutine that has no guard.
		defer inner.Rollback() //nolint:errcheck // it fails only after a commit
		tx := &Tx{Tx: inner, seal: *f.seal.Load()}
		if uint64(inner.ID()) > tx.seal.TxID+1 { // a commit has reached the file although it reported an error
			if tx.seal, err = decodeSeal(inner.Bucket([]byte(stampBucket)).Get([]byte(sealKey))); err != nil {
				return ErrDamaged
			}
		}
		if err := write(tx); err != nil || !tx.changed {
			return err
		}
		return f.commit(tx)
	})
}

func (f *File) commit(tx *Tx) error {
	sealed := seal{TxID: uint64(tx.ID()), Sum: tx.seal.Sum, Standing: f.advance(tx.seal.Standing)}
	if err := tx.stamp(f.format, sealed); err != nil {
		return err
	}
	f.watch.committing.Store(true)
	defer f.watch.committing.Store(false)
	if err := tx.Commit(); err != nil {
		return err
	}
	f.seal.Store(&sealed)
	f.wrote.Store(true)
	return nil
}

// Tx is a transaction that writes. Every change must go through its own methods, which keep the file's checksum.
type Tx struct {
	*bolt.Tx
	seal    seal
	changed bool
}

// Put sets key in bucket.
func (tx *Tx) Put(bucket *bolt.Bucket, key, value []byte) error {
	tx.forget(bucket, key)
	tx.seal.Sum += checksum(key, value)
	return bucket.Put(key, value)
}

// Delete removes key from bucket.
func (tx *Tx) Delete(bucket *bolt.Bucket, key []byte) error {
	tx.forget(bucket, key)
	return bucket.Delete(key)
}

// Append puts value under the bucket's sequence, as 8 bytes with the highest first, and returns the raised sequence.
// The bucket may have no other keys, which spares the search for an old value.
func (tx *Tx) Append(bucket *bolt.Bucket, value []byte) (next uint64, err error) {
	if next, err = bucket.NextSequence(); err != nil {
		return 0, err
	}
	key := binary.BigEndian.AppendUint64(nil, next-1)
	tx.seal.Sum += 1 + checksum(key, value)
	tx.changed = true
	return next, bucket.Put(key, value)
}

// Parent is a bucket or a transaction, either of which holds buckets.
type Parent interface {
	Bucket(name []byte) *bolt.Bucket
	CreateBucket(name []byte) (*bolt.Bucket, error)
}

// EnsureBucket creates a bucket unless it is there.
func (tx *Tx) EnsureBucket(parent Parent, name []byte) error {
	if parent.Bucket(name) != nil {
		return nil
	}
	tx.seal.Sum += checksum(name, nil)
	tx.changed = true
	_, err := parent.CreateBucket(name)
	return err
}

func (tx *Tx) forget(bucket *bolt.Bucket, key []byte) {
	tx.changed = true
	if found, value := bucket.Cursor().Seek(key); string(found) == string(key) {
		tx.seal.Sum -= checksum(key, value)
	}
}

func (tx *Tx) stamp(format int, s seal) error {
	stamps := tx.Bucket([]byte(stampBucket))
	if err := stamps.Put([]byte(formatKey), []byte(strconv.Itoa(format))); err != nil {
		return err
	}
	return stamps.Put([]byte(sealKey), s.encode())
}
