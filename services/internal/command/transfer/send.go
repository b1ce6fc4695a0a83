package transfer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/shortline-dev/shortline/pkg/client"
)

const (
	// batchBytes keeps a request under the server's limit even if JSON must escape every byte.
	batchBytes = 300 << 10
	// outagePatience is how long a batch is sent again before the import gives up.
	outagePatience = time.Minute
	// otherHosts stands in a Summary for the hosts past maxHosts.
	otherHosts = "other domains"
)

// batch is rows that are yet to be sent.
type batch struct {
	rows []row
	// passwords counts equal ones too: in a second run, the server checks each link's against a hash of its own.
	bytes, passwords int
}

func (b *batch) add(r row) {
	l := r.link
	b.rows, b.passwords = append(b.rows, r), b.passwords+countIf(l.Password != "")
	for _, text := range [...]string{
		l.URL, l.Title, l.Code, l.Alias, l.Domain, l.Owner, string(l.Kind), l.ExternalID, l.ExpiredURL, l.Password, l.PasswordHash, l.Tags.String(), l.Rules.String(),
	} {
		b.bytes += len(text)
	}
}

func (one *run) add(ctx context.Context, r row) error {
	b := &one.batch
	if b.add(r); len(b.rows) == client.MaxBatch || b.bytes >= batchBytes || b.passwords == client.MaxBatchPasswords {
		return one.flush(ctx)
	}
	return nil
}

func (one *run) flush(ctx context.Context) error {
	rows := one.batch.rows
	one.batch = batch{rows: rows[:0]}
	results, err := one.resultsOf(ctx, rows)
	if err != nil {
		return fmt.Errorf("stopped at line %d, and safe to run again: %w", rows[0].line, err)
	}
	for i, r := range rows {
		one.report(r, results[i])
	}
	return nil
}

func (one *run) report(r row, result client.Result) {
	summary := &one.summary
	// An owned link always gets 200. In a dry run it has a code only if it is stored.
	owned := r.uncoded && r.link.ExternalID != "" && result.Status == http.StatusOK
	if owned && !one.DryRun {
		summary.Owned++
	}
	if owned && (!one.DryRun || result.Link.Code == "") {
		result.Status = http.StatusCreated
	}
	if one.DryRun && result.Status == http.StatusCreated {
		result = one.rehearsal.recall(r.link, result)
	}
	switch result.Status {
	case http.StatusCreated:
		summary.New++
	case http.StatusOK:
		summary.Present++
	default:
		summary.Refused++
		one.Refused(r.line, result.Detail)
		return
	}
	if result.Status == http.StatusOK || owned {
		summary.MayHaveMerged = summary.MayHaveMerged || one.claims.unsure()
	}
	if host := r.movedFrom; host != "" {
		if summary.Moved[host] == 0 && len(summary.Moved) >= maxHosts {
			host = otherHosts
		}
		summary.Moved[host]++
	}
	for _, warning := range r.warnings {
		one.Warned(r.line, warning)
	}
	if r.uncoded && result.Link.Code != "" {
		one.Coded(result.Link)
	}
}

// resultsOf waits out an outage, sending again only the links that it kept from going in.
func (one *run) resultsOf(ctx context.Context, rows []row) ([]client.Result, error) {
	results := make([]client.Result, len(rows))
	var open []int
	for i, r := range rows {
		if r.err != nil {
			results[i].Detail = r.err.Error()
		} else {
			open = append(open, i)
		}
	}
	call := one.Client.CreateBatch
	if one.DryRun {
		call = one.Client.CheckBatch
	}
	return backoff.Retry(ctx, func() ([]client.Result, error) {
		if len(open) == 0 {
			return results, nil
		}
		links := make([]client.NewLink, len(open))
		for n, i := range open {
			links[n] = rows[i].link
		}
		answers, err := call(ctx, links)
		if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status < 500 && refusal.Status != http.StatusTooManyRequests {
			return nil, backoff.Permanent(err)
		}
		if err != nil {
			return nil, err
		}
		var left []int
		for n, i := range open {
			if results[i] = answers[n]; results[i].Status == http.StatusServiceUnavailable {
				left, err = append(left, i), &client.Error{Status: results[i].Status, Detail: results[i].Detail}
			}
		}
		open = left
		return results, err
	}, backoff.WithMaxElapsedTime(outagePatience))
}

// refusedWith reports whether err is the server's answer with this status.
func refusedWith(err error, status int) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && refusal.Status == status
}
