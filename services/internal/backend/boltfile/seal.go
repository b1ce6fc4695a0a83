package boltfile

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// The reserved bucket and its keys.
const (
	stampBucket = "boltfile"
	formatKey   = "format"
	sealKey     = "seal"
)

// Standing tells how a file stands to the other file of its pair. It is all zero in a file of version 1.
type Standing struct {
	// Pair is random, and the same in both files.
	Pair [16]byte
	// Commits rises with each commit. PeerCommits is what the other file had reached by the last of them, so a
	// file with fewer commits than its peer has seen is an old copy.
	Commits, PeerCommits uint64
	// Incomplete is set while the file is being filled from the other.
	Incomplete bool
}

// seal is written with each commit. Its fields, in this order, are a stored format.
type seal struct {
	// Sum adds up the checksums of all keys and values, and the buckets' names and sequences, as of commit TxID.
	// bbolt has no checksums, so without it a changed key would pass for a link that never was.
	TxID, Sum uint64
	Standing
}

var (
	errSeal    = errors.New("its seal is unreadable")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(key, value []byte) uint64 {
	return uint64(crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value))
}

func (s seal) encode() []byte {
	b, _ := binary.Append(nil, binary.BigEndian, s) // it fails only for a type with no fixed size
	return binary.BigEndian.AppendUint64(b, checksum([]byte(sealKey), b))
}

func decodeSeal(stored []byte) (s seal, err error) {
	if _, err := binary.Decode(stored, binary.BigEndian, &s); err != nil || string(s.encode()) != string(stored) {
		return seal{}, errSeal
	}
	return s, nil
}

// Standing returns that of the last commit.
func (f *File) Standing() Standing { return f.seal.Load().Standing }

// Torn reports whether the file was opened with one of its two head pages unreadable. It is whole, but may lack its
// last commit.
func (f *File) Torn() bool { return f.torn }

// Pair makes each later commit to a or b record id, and how far the other has come. Neither may be in use yet.
func Pair(a, b *File, id [16]byte) {
	a.peer, b.peer, a.pair, b.pair = b, a, id, id
}

// SetIncomplete durably marks the file as lacking what its peer has, or takes that mark off.
func (f *File) SetIncomplete(incomplete bool) error {
	return f.Update(func(tx *Tx) error {
		tx.seal.Incomplete, tx.changed = incomplete, true
		return nil
	})
}

// RecordPeer makes an empty commit, which records how far the peer has come, unless this process has made no commit
// to either file or has met damage in one.
func (f *File) RecordPeer() error {
	sound := func(f *File) bool { return f.damage.Load() == nil }
	if f.peer == nil || !f.wrote.Load() && !f.peer.wrote.Load() || !sound(f) || !sound(f.peer) {
		return nil
	}
	return f.Update(func(tx *Tx) error {
		tx.changed = true
		return nil
	})
}

// advance returns s as the next commit to f leaves it.
func (f *File) advance(s Standing) Standing {
	if f.peer != nil {
		peer := f.peer.Standing()
		// A file that takes the place of a lost one counts on from there, so the lost one can't pass for current.
		s.Pair, s.Commits, s.PeerCommits = f.pair, max(s.Commits, peer.PeerCommits)+1, max(s.PeerCommits, peer.Commits)
	}
	return s
}
