package boltfile

import "os"

// Salvage offers each key and value that can still be found in a damaged file, of whatever bucket. It reads page
// after page and needs no tree, so it also offers values that were later replaced, and some that are damaged.
func Salvage(path string, take func(key, value []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	m := readHead(file)
	pages := uint64(info.Size() / m.pageSize)
	for id := range pages {
		if p, unreadable := readPage(file, m.pageSize, id, pages); unreadable == nil {
			if err := salvageLeaf(p, true, take); err != nil {
				return err
			}
		}
	}
	return nil
}

func salvageLeaf(p page, outer bool, take func(key, value []byte) error) (err error) {
	for i := 0; err == nil && p.isLeaf() && i < p.count(); i++ {
		if e, ok := p.element(i); ok && !e.isBucket {
			err = take(e.key, e.value)
		} else if ok && outer {
			_, _, inline := e.bucket()
			err = salvageLeaf(inline, false, take)
		}
	}
	return err
}
