package boltfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
)

// This file reads bbolt's format 2 with plain reads and checked bounds. bbolt itself trusts what it finds in its
// memory map, and checks a file in a goroutine of its own, where nobody can recover from a panic.

const (
	magic       = 0xED0CDAED
	boltVersion = 2
	noFreelist  = ^uint64(0)

	headerSize  = 16 // of a page, of an element of a page, and of a bucket
	metaSize    = 64
	minPageSize = 1 << 10
	maxPageSize = 1 << 16

	branchPage, leafPage, freelistPage = 0x01, 0x02, 0x10
	bucketElement                      = 0x01
)

var order = binary.NativeEndian

// meta is one of the two pages at the head of a file. Commits overwrite them in turn.
type meta struct {
	pageSize                    int64
	root, freelist, pages, txID uint64
}

func readMeta(r io.ReaderAt, at int64) (meta, bool) {
	var page [headerSize + metaSize]byte
	if _, err := r.ReadAt(page[:], at); err != nil {
		return meta{}, false
	}
	b, sum := page[headerSize:], fnv.New64a()
	sum.Write(b[:56])
	m := meta{int64(order.Uint32(b[8:])), order.Uint64(b[16:]), order.Uint64(b[32:]), order.Uint64(b[40:]), order.Uint64(b[48:])}
	return m, order.Uint32(b) == magic && order.Uint32(b[4:]) == boltVersion && order.Uint64(b[56:]) == sum.Sum64() &&
		m.pageSize >= minPageSize && m.pageSize <= maxPageSize
}

// head is the meta page that bbolt would use, and how many of the two are sound.
type head struct {
	meta
	sound int
}

// readHead guesses the size of a page if neither is sound.
func readHead(r io.ReaderAt) head {
	h := head{meta: meta{pageSize: int64(os.Getpagesize())}}
	if first, ok := readMeta(r, 0); ok {
		h = head{first, 1}
	}
	for at := int64(minPageSize); at <= maxPageSize; at *= 2 {
		if second, ok := readMeta(r, at); ok && second.pageSize == at {
			if h.sound == 0 || second.txID > h.txID {
				h.meta = second
			}
			return head{h.meta, h.sound + 1}
		}
	}
	return h
}

// page starts with its header, and takes in the pages that it overflows into.
type page []byte

func (p page) id() uint64       { return order.Uint64(p) }
func (p page) kind() uint16     { return order.Uint16(p[8:]) }
func (p page) count() int       { return int(order.Uint16(p[10:])) }
func (p page) overflow() uint64 { return uint64(order.Uint32(p[12:])) }

var errBadPage = errors.New("is not what was written there")

// readPage reads page id of a file that has this many pages.
func readPage(r io.ReaderAt, pageSize int64, id, pages uint64) (page, error) {
	if id < 2 || id >= pages {
		return nil, errBadPage
	}
	p := make(page, pageSize)
	if _, err := r.ReadAt(p, int64(id)*pageSize); err != nil {
		return nil, fmt.Errorf("can't be read: %w", err)
	}
	if p.id() != id || p.overflow() >= pages-id {
		return nil, errBadPage
	}
	if p.overflow() > 0 {
		p = append(p, make(page, int64(p.overflow())*pageSize)...)
		if _, err := r.ReadAt(p[pageSize:], int64(id+1)*pageSize); err != nil {
			return nil, fmt.Errorf("can't be read: %w", err)
		}
	}
	return p, nil
}

// element is a key with a child page in a branch, and with a value or a bucket in a leaf.
type element struct {
	key, value []byte
	child      uint64
	isBucket   bool
}

func (p page) element(index int) (e element, ok bool) {
	at := headerSize * (1 + index)
	if at+headerSize > len(p) {
		return e, false
	}
	b := p[at:]
	word := func(n int) uint64 { return uint64(order.Uint32(b[4*n:])) }
	start, keySize, valueSize := word(1), word(2), word(3)
	if p.kind() == branchPage {
		start, keySize, valueSize, e.child = word(0), word(1), 0, order.Uint64(b[8:])
	} else {
		e.isBucket = word(0)&bucketElement != 0
	}
	if start < headerSize || keySize == 0 || start+keySize+valueSize > uint64(len(b)) || e.isBucket && valueSize < headerSize {
		return e, false
	}
	e.key, e.value = b[start:start+keySize], b[start+keySize:start+keySize+valueSize]
	return e, true
}

// bucket returns a bucket's root page and its sequence. A small bucket has the root 0, and its one page inline.
func (e element) bucket() (root, sequence uint64, inline page) {
	return order.Uint64(e.value), order.Uint64(e.value[8:]), e.value[headerSize:]
}

func (p page) isLeaf() bool { return len(p) >= headerSize && p.kind() == leafPage }
