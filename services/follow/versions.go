package follow

// versionsAGeneration lets an edge remember the last 260,000 changed links at least, in 10 MB at most.
const versionsAGeneration = 1024

// versions remembers the highest version seen of the links that were changed lately, by their names' hashes.
type versions struct{ recent, older map[uint64]uint64 }

func (v *versions) note(hash, version uint64) {
	if version <= 1 {
		return
	}
	version = max(version, v.highest(hash))
	if len(v.recent) == versionsAGeneration || v.recent == nil {
		v.recent, v.older = map[uint64]uint64{}, v.recent
	}
	v.recent[hash] = version
}

func (v *versions) highest(hash uint64) uint64 { return max(v.recent[hash], v.older[hash]) }
