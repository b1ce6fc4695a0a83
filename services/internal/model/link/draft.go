package link

import "time"

// spareLength characters settle any collision that chance can make: each has 62 values.
const spareLength = 8

// Draft is a link that is yet to be stored. A named one with no code gets a random one.
type Draft struct {
	*Link
	// Spare is set if the code is derived from a hash: it is the characters that follow. A collision lengthens the
	// code with them.
	Spare string
	// MayShadow lets an exact code be one spelling of another owner's alias.
	MayShadow bool
}

// HashDraft returns the hash link of a canonical URL, given its whole hash and the code length.
func HashDraft(url, hash string, length int, created time.Time) Draft {
	d := Draft{Link: &Link{Url: url, CreatedMicros: Micros(created), Version: 1}}
	d.derive(hash, length)
	return d
}

func (d *Draft) derive(hash string, length int) {
	length = min(length, len(hash))
	d.Code, d.Spare = hash[:length], hash[length:min(length+spareLength, len(hash))]
}

// Made reports whether stored is what an earlier request just like this one would have left. Only what an owner
// chooses counts, and a request for an exact code is also met by an alias.
func (d Draft) Made(stored *Link) bool {
	asked := d.Clone()
	asked.Code, asked.AnyCase = stored.Code, asked.AnyCase || stored.AnyCase
	asked.CreatedMicros, asked.ImportedClicks, asked.Version = stored.CreatedMicros, stored.ImportedClicks, stored.Version
	asked.TakenDown, asked.TakedownVersion, asked.Digest = stored.TakenDown, stored.TakedownVersion, stored.Digest
	return asked.Equal(stored)
}

// TakenBy returns the refusal of a draft whose code another link has. It tells only an owner about that link.
func (d Draft) TakenBy(stored *Link) error {
	switch {
	case !d.Named() || stored.Owner != d.Owner:
		return Refuse(ErrConflict, "The code %q is taken.", d.Code)
	case stored.Deleted:
		return Refuse(ErrConflict, "The link %q was deleted, and a code is never used again.", stored.Code)
	case d.AnyCase && !stored.AnyCase:
		return Refuse(ErrConflict, "The code %q is taken by a link of the same owner that matches in its exact case only.", stored.Code)
	}
	return Refuse(ErrConflict, "The code %q is taken by a link of the same owner, with another URL, title or expiry.", stored.Code)
}
