package counts

const (
	// itemOverhead is what DynamoDB counts for an item beside its partition key and its data.
	itemOverhead = 80
	// A new book may spend this much before it has saved anything, so that a first burst loses no name.
	startingBytes = 16 << 10
	// mostSaved is enough for a few roll-ups of the largest archive.
	mostSaved = 256 << 10
	// A head's series may have an entry for each of this many bytes of its room. The rest is for names and marks.
	bytesAnEntry = 12
	batchBytes   = 11
)

// fit encodes a head that has taken a fold, and keeps the book's writes within its budget.
//
// Each fold saves what it doesn't write. A head that has outgrown its room is marked Full if the savings pay for a
// roll-up. Until they do, it drops its rarest names, whose clicks then count as other.
func (b Book) fit(h *head) []byte {
	room := b.foldBytes * 7 / 8 // so that even a full head saves a little
	if h.Spent > startingBytes {
		room = b.foldBytes * 5 / 8
	}
	// Version 1's marks leave within the hour, and the partitions are not the book's doing.
	room += markBytes*max(len(h.Marks)-mostMarks, 0) + batchBytes*(len(h.Batches)-1)
	size := func(data []byte) int { return itemOverhead + len(b.Head.Partition) + len(data) }
	allowed := b.foldBytes * 31 / 32

	data := h.encode()
	if size(data) > room && !h.Full {
		entries := len(h.Recent.Quarters) + len(h.Recent.Hours) + 3*len(h.Recent.ByDay())
		h.Full = entries > room/bytesAnEntry || h.affordsRollUp(size(data))
		for names := room / 2; !h.Full && size(data) > room; names = names * 7 / 8 {
			h.Recent.Squeeze(names)
			data, h.Full = h.encode(), names == 0
		}
	}
	if h.Full { // no batch may make an item too large to store
		h.Recent.Shrink()
		data = h.encode()
	}
	h.Spent = max(h.Spent+size(data)-allowed, -mostSaved)
	return h.encode()
}

// affordsRollUp keeps the price of one more in reserve for the turn of the day, so that each day has its own rankings.
func (h *head) affordsRollUp(headBytes int) bool {
	price := h.ArchiveBytes + 2*headBytes
	if len(h.Recent.Spans) < 2 {
		price += h.ArchiveBytes
	}
	return h.Spent+price <= startingBytes || h.ArchiveBytes == 0
}
