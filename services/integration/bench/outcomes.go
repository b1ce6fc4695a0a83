package main

import (
	"fmt"
	"net/http"
	"slices"
	"time"
)

// verdict is what became of a request.
type verdict int

const (
	served verdict = iota
	refused
	unanswered
	wrong
)

// judge takes a status of 0 for no answer.
func judge(status int, right bool) verdict {
	switch {
	case right:
		return served
	case status == http.StatusServiceUnavailable:
		return refused
	case status == 0:
		return unanswered
	}
	return wrong
}

type outcome struct {
	verdict verdict
	began   time.Time
	took    time.Duration
}

// outcomes are those of one kind of request in one run.
type outcomes []outcome

// times returns how long the requests with this verdict took, quickest first.
func (all outcomes) times(v verdict) (times []time.Duration) {
	for _, o := range all {
		if o.verdict == v {
			times = append(times, o.took)
		}
	}
	slices.Sort(times)
	return times
}

func (all outcomes) count(v verdict) int { return len(all.times(v)) }

// lastTrouble is when the last request began that was not served within limit, or the zero time.
func (all outcomes) lastTrouble(limit time.Duration) (last time.Time) {
	for _, o := range all {
		if (o.verdict != served || o.took > limit) && o.began.After(last) {
			last = o.began
		}
	}
	return last
}

const loadHeader = "| load | requests | asked a second | served a second | ratio | p50, p99 ms | 503 | p50, p99 ms | no answer | straight to the table |\n" +
	"| --- | --- | --: | --: | --: | --: | --: | --: | --: | --: |"

// line is a row under loadHeader. Its ratio is of the rate served to baseline, which is a rate too.
func (all outcomes) line(load, requests string, length time.Duration, baseline float64, direct string) string {
	spread := func(v verdict) string {
		times := all.times(v)
		if len(times) == 0 {
			return ""
		}
		return fmt.Sprintf("%.1f, %.1f", times[len(times)/2].Seconds()*1e3, times[len(times)*99/100].Seconds()*1e3)
	}
	share := func(v verdict) string { return percent(float64(all.count(v)), float64(len(all))) }
	return fmt.Sprintf("| %s | %s | %.0f | %.0f | %.2f | %s | %s | %s | %s | %s |", load, requests, float64(len(all))/length.Seconds(),
		all.rate(length), all.rate(length)/baseline, spread(served), share(refused), spread(refused), share(unanswered), direct)
}

// rate is how many were served a second.
func (all outcomes) rate(length time.Duration) float64 {
	return float64(all.count(served)) / length.Seconds()
}

func percent(part, whole float64) string {
	if whole == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f%%", 100*part/whole)
}
