package boltfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
)

// maxDepth is far beyond any real tree of pages and buckets.
const maxDepth = 64

// contents is what a walk through all of a file finds.
type contents struct {
	meta
	// torn means that one of the two meta pages is unreadable, so the last commit may be lost.
	torn    bool
	sum     uint64
	buckets map[string]bool
	stamps  map[string][]byte
	format  int
	seal    seal
}

// Verify reads all of a file that nobody is writing to, and returns a *DamageError unless it is whole.
func Verify(file *os.File, name string) error {
	_, err := verify(file, name, anyFormat)
	return err
}

const anyFormat = 1 << 30

func verify(file *os.File, path string, format int) (contents, error) {
	return readHead(file).verify(file, path, format)
}

func (h head) verify(file *os.File, path string, format int) (c contents, err error) {
	info, err := file.Stat()
	if err != nil {
		return c, err
	}
	if c, err = h.walk(file, info.Size()); err == nil {
		if c.format, err = strconv.Atoi(string(c.stamps[formatKey])); err != nil {
			err = errors.New("it has no format stamp")
		} else if c.format > format {
			return c, fmt.Errorf("open %s: the file has format %d, and this program reads up to %d: upgrade Shortline", path, c.format, format)
		} else {
			err = c.checkSeal()
		}
	}
	if err != nil {
		return c, &DamageError{Path: path, Cause: err.Error()}
	}
	return c, nil
}

// checkSeal leaves in c a seal that fits the file. Version 1 writes none, and doesn't renew one that it finds.
func (c *contents) checkSeal() (err error) {
	for key, value := range c.stamps {
		if key == sealKey {
			c.seal, err = decodeSeal(value)
		} else if key != formatKey {
			err = errSeal
		}
		if err != nil {
			return err
		}
	}
	if c.seal.TxID == c.txID && c.seal.Sum != c.sum {
		return errors.New("its contents don't match their checksum")
	}
	c.seal.TxID, c.seal.Sum = c.txID, c.sum
	return nil
}

type walker struct {
	contents
	file io.ReaderAt
	seen []bool
}

// walk refuses all that bbolt's own check would panic at.
func (h head) walk(file io.ReaderAt, size int64) (contents, error) {
	m, sound := h.meta, h.sound
	if sound == 0 {
		return contents{}, errors.New("its head is unreadable")
	}
	if m.pages > uint64(size/m.pageSize) {
		return contents{}, fmt.Errorf("it is cut short, at %d of %d bytes", size, m.pages*uint64(m.pageSize))
	}
	w := walker{contents{meta: m, torn: sound < 2, buckets: map[string]bool{}, stamps: map[string][]byte{}}, file, make([]bool, m.pages)}
	if m.freelist != noFreelist { // as bbolt's own tools leave it
		if p, err := readPage(file, m.pageSize, m.freelist, m.pages); err != nil || p.kind() != freelistPage {
			return contents{}, errors.New("its list of free pages is unreadable")
		}
	}
	err := w.tree(m.root, place{})
	return w.contents, err
}

// place is where a page hangs: in which bucket, or nil for the root, and between which keys.
type place struct {
	bucket, from, below []byte
	depth               int
}

func (w *walker) tree(id uint64, at place) error {
	p, err := readPage(w.file, w.pageSize, id, w.pages)
	if err != nil {
		return fmt.Errorf("page %d %w", id, err)
	}
	for n := id; n <= id+p.overflow(); n++ {
		if w.seen[n] {
			return fmt.Errorf("page %d is used twice", n)
		}
		w.seen[n] = true
	}
	return w.page(id, p, at)
}

func (w *walker) page(id uint64, p page, at place) error {
	bad := func() error { return fmt.Errorf("page %d %w", id, errBadPage) }
	leaf := p.isLeaf()
	if !leaf && p.kind() != branchPage || p.count() == 0 && (!leaf || at.from != nil) || at.depth > maxDepth {
		return bad()
	}
	for i := range p.count() {
		e, ok := p.element(i)
		below := at.below
		if i+1 < p.count() {
			next, nextOK := p.element(i + 1)
			below, ok = next.key, ok && nextOK
		}
		if !ok || bytes.Compare(e.key, at.from) < 0 || below != nil && bytes.Compare(e.key, below) >= 0 {
			return bad()
		}
		var err error
		switch {
		case !leaf:
			err = w.tree(e.child, place{at.bucket, e.key, below, at.depth + 1})
		case !e.isBucket:
			w.entry(at.bucket, e)
		default:
			root, sequence, inline := e.bucket()
			w.sum += checksum(e.key, nil) + sequence
			if at.bucket == nil {
				w.buckets[string(e.key)] = true
			}
			switch inside := (place{bucket: e.key, depth: at.depth + 1}); {
			case root != 0:
				err = w.tree(root, inside)
			case inline.isLeaf():
				err = w.page(id, inline, inside)
			default:
				err = bad()
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) entry(bucket []byte, e element) {
	if string(bucket) == stampBucket {
		w.stamps[string(e.key)] = e.value
	} else {
		w.sum += checksum(e.key, e.value)
	}
}
