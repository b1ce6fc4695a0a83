package stats

import (
	"maps"
	"slices"
)

const (
	// keptDays counts only days that had a click.
	keptDays = 400
	// These bound a packed history. A link that is clicked in every quarter keeps quarters for about three months, and
	// hours for the rest of its days.
	seriesBytes = 48 << 10
	spansBytes  = 24 << 10
)

// Shrink bounds a history of any age, by making its oldest parts coarser.
func (h *History) Shrink() {
	h.dropOldDays()
	h.coarsenSeries()
	h.dropRareNames()
	for len(h.Spans) > 1 && h.spansSize() > spansBytes {
		for range 1 + len(h.Spans)/16 { // measuring costs far more than joining
			h.joinTwoSpans()
		}
		h.dropRareNames()
	}
}

func (h *History) dropOldDays() {
	days := slices.Sorted(maps.Keys(h.ByDay()))
	if len(days) <= keptDays {
		return
	}
	first := days[len(days)-keptDays] * quartersADay
	for _, s := range h.series() {
		maps.DeleteFunc(*s.Series, func(at int64, _ Clicks) bool { return at*s.quarters < first })
	}
	// No range reaches those days any more, so one span is enough for them all.
	for len(h.Spans) > 1 && h.Spans[1].Last < first {
		h.joinNext(0)
	}
}

// coarsenSeries turns the oldest quarters into hours and, if that is not enough, the oldest hours into days.
func (h *History) coarsenSeries() {
	const finestEntries = 32 * quartersADay // stay as they are, so that a month is exact in every zone
	all := h.series()
	for i, fine := range all[:2] {
		coarse, oldestFirst := all[i+1], slices.Sorted(maps.Keys(*fine.Series))
		if i == 0 {
			oldestFirst = oldestFirst[:max(len(oldestFirst)-finestEntries, 0)]
		}
		for some := range slices.Chunk(oldestFirst, 2*quartersADay) {
			if h.seriesSize() <= seriesBytes {
				return
			}
			for _, at := range some {
				coarse.add(at*fine.quarters/coarse.quarters, (*fine.Series)[at])
				delete(*fine.Series, at)
			}
		}
	}
}

// dropRareNames keeps what a report could show: the leaders of each span, and those of all time.
func (h *History) dropRareNames() {
	for trait := range Traits {
		all := h.Ranking(trait)
		if len(all) <= KeptNames {
			continue
		}
		leaders := all.Top(KeptNames)
		for _, span := range h.Spans {
			ranking := span.Rankings[trait]
			for rank, name := range ranking.Top(len(ranking)) {
				if rank >= ShownNames && !slices.Contains(leaders, name) {
					delete(ranking, name)
				}
			}
		}
	}
}

// joinTwoSpans joins the neighbours that are shortest for their age, so recent days stay apart the longest.
func (h *History) joinTwoSpans() {
	newest := h.Spans[len(h.Spans)-1].Last
	blur := func(i int) float64 {
		last := max(h.Spans[i].Last, h.Spans[i+1].Last)
		return float64(last-h.Spans[i].First+1) / float64(max(newest-last, 0)+1)
	}
	best := 0
	for i := range len(h.Spans) - 1 {
		if blur(i) < blur(best) {
			best = i
		}
	}
	h.joinNext(best)
}

func (h *History) joinNext(i int) {
	h.Spans[i].join(h.Spans[i+1])
	h.Spans = slices.Delete(h.Spans, i+1, i+2)
}

// Squeeze leaves one span, and in each of its rankings the leaders that take about this many bytes.
func (h *History) Squeeze(bytes int) {
	const bytesBesideName = 4
	for len(h.Spans) > 1 {
		h.joinNext(0)
	}
	for _, span := range h.Spans {
		for _, ranking := range span.Rankings {
			left := bytes
			for _, name := range ranking.Top(len(ranking)) {
				if size := len(name) + bytesBesideName; size <= left {
					left -= size
				} else {
					delete(ranking, name)
				}
			}
		}
	}
}
