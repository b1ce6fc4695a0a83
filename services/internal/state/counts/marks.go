package counts

import (
	"cmp"
	"maps"
	"slices"
)

// A head keeps a few marks of any age, and more while they are fresh.
const (
	fewMarks, mostMarks = 8, 32
	freshSeconds        = 60 * 60
	markBytes           = 20
)

// Origin names a record of clicks. A source is one run of an edge.
type Origin struct {
	Source, Sequence uint64
	Counted          int64 // Unix seconds
}

// Mark is a source's last record that is counted.
type Mark struct {
	_        struct{} `cbor:",toarray"`
	Sequence uint64
	Counted  int64
}

// Marks are by source.
type Marks map[uint64]Mark

// Admit reports whether a record is new, and then marks it. Floor is the time of the newest mark that was forgotten.
// What is as old and has no mark is not new, since it may have been counted.
func (m *Marks) Admit(record Origin, floor int64) bool {
	last, known := (*m)[record.Source]
	if record.Sequence <= last.Sequence || !known && record.Counted <= floor {
		return false
	}
	if *m == nil {
		*m = Marks{}
	}
	(*m)[record.Source] = Mark{Sequence: record.Sequence, Counted: max(record.Counted, last.Counted)}
	return true
}

// NewestFirst lists the sources.
func (m Marks) NewestFirst() []uint64 {
	return slices.SortedFunc(maps.Keys(m), func(a, b uint64) int {
		return cmp.Or(cmp.Compare(m[b].Counted, m[a].Counted), cmp.Compare(a, b))
	})
}

// forgetMarks bounds a link's marks. This release tells a repeat by its batch, so they serve only a change of counters:
// version 1 must skip what is counted here, and this release what version 1 has counted. A fresh mark that the journal
// has not reached is of the second kind, and stays whatever the room.
func (h *head) forgetMarks(batch *Batch) {
	if len(h.Marks) <= fewMarks {
		return
	}
	for i, source := range h.Marks.NewestFirst()[fewMarks:] {
		mark := h.Marks[source]
		inJournal := batch.Marks[source].Sequence >= mark.Sequence
		if fresh := mark.Counted > batch.Newest-freshSeconds; fresh && (fewMarks+i < mostMarks || !inJournal) {
			continue
		}
		delete(h.Marks, source)
		if h.Floor = max(h.Floor, mark.Counted); !inJournal {
			h.OwnFloor = max(h.OwnFloor, mark.Counted)
		}
	}
}
