package follow

// versions remembers the highest version seen of each changed link, by its name's hash, in fixed memory. It is exact
// for the latest few hundred of a stripe. Of the others it may give too high a version, and never too low a one.
type versions struct {
	exact   map[uint64]uint64
	atLeast [1024]uint64
}

func (v *versions) note(hash, version uint64) {
	const maxExact = 896
	if version <= 1 {
		return
	}
	if len(v.exact) == maxExact || v.exact == nil {
		for hash, version := range v.exact {
			slot := &v.atLeast[hash%uint64(len(v.atLeast))]
			*slot = max(*slot, version)
		}
		v.exact = map[uint64]uint64{}
	}
	v.exact[hash] = max(v.highest(hash), version)
}

func (v *versions) highest(hash uint64) uint64 {
	return max(v.exact[hash], v.atLeast[hash%uint64(len(v.atLeast))])
}
