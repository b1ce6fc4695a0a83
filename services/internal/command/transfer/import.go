package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/shortline-dev/shortline/pkg/client"
)

const (
	// batchBytes keeps a request under the server's limit even if JSON must escape every byte.
	batchBytes = 400 << 10
	// outagePatience is how long a batch is sent again before the import gives up.
	outagePatience = time.Minute
	// A dry run remembers this many codes, in about 40 MB, to find one that the file gives to two links.
	rememberedCodes = 1 << 20
)

// Importer sends a file's links to a server. It is safe to run again: a link that is there is left alone.
type Importer struct {
	Client *client.Client
	Options
	DryRun bool
	// Refused is told of each row that did not go in, and Coded of each link that the file gave no code.
	Refused func(line int, cause string)
	Coded   func(client.Link)

	seed maphash.Seed
	seen map[uint64]uint64
}

// Summary counts the links of an import.
type Summary struct {
	New, Present, Refused int
	// Owned counts the owned links among New. The server doesn't say whether it had one already.
	Owned int
}

// Run imports r. An error means that it stopped early, and the Summary says how far it came.
func (im *Importer) Run(ctx context.Context, r io.Reader) (summary Summary, err error) {
	me, err := im.Client.Me(ctx)
	if err != nil {
		return summary, err
	}
	f, err := openFile(r, im.Options, me.Name)
	if err != nil {
		return summary, err
	}
	im.seed, im.seen = maphash.MakeSeed(), map[uint64]uint64{}
	var batch []row
	size := 0
	for r := range f.rows() {
		batch = append(batch, r)
		size += len(r.link.URL) + len(r.link.Title) + len(r.link.Code) + len(r.link.Alias) + len(r.link.Owner) + len(r.link.Kind) + len(r.link.ExternalID)
		if len(batch) == client.MaxBatch || size >= batchBytes {
			if err := im.send(ctx, batch, &summary); err != nil {
				return summary, err
			}
			batch, size = batch[:0], 0
		}
	}
	if err := f.readError(); err != nil {
		return summary, err
	}
	err = im.send(ctx, batch, &summary)
	if err == nil && summary == (Summary{}) && f.header == nil {
		err = errors.New("the file has no links")
	}
	return summary, err
}

func (im *Importer) send(ctx context.Context, batch []row, summary *Summary) error {
	results, err := im.resultsOf(ctx, batch)
	if err != nil {
		return fmt.Errorf("stopped at line %d, and safe to run again: %w", batch[0].line, err)
	}
	for i, r := range batch {
		result := results[i]
		// An owned link always gets 200. In a dry run it has a code only if it is stored.
		owned := r.uncoded && r.link.ExternalID != "" && result.Status == http.StatusOK
		if owned && !im.DryRun {
			summary.Owned++
		}
		if owned && (!im.DryRun || result.Link.Code == "") {
			result.Status = http.StatusCreated
		}
		if im.DryRun && result.Status == http.StatusCreated {
			result = im.recall(result)
		}
		switch result.Status {
		case http.StatusCreated:
			summary.New++
		case http.StatusOK:
			summary.Present++
		default:
			summary.Refused++
			im.Refused(r.line, result.Detail)
			continue
		}
		if r.uncoded && result.Link.Code != "" {
			im.Coded(result.Link)
		}
	}
	return nil
}

// resultsOf waits out an outage, sending again only the links that it kept from going in.
func (im *Importer) resultsOf(ctx context.Context, batch []row) ([]client.Result, error) {
	results := make([]client.Result, len(batch))
	var open []int
	for i, r := range batch {
		if r.err != nil {
			results[i].Detail = r.err.Error()
		} else {
			open = append(open, i)
		}
	}
	call := im.Client.CreateBatch
	if im.DryRun {
		call = im.Client.CheckBatch
	}
	return backoff.Retry(ctx, func() ([]client.Result, error) {
		if len(open) == 0 {
			return results, nil
		}
		links := make([]client.NewLink, len(open))
		for n, i := range open {
			links[n] = batch[i].link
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

// recall gives a dry run's link the result that it would get after the file's earlier rows.
func (im *Importer) recall(result client.Result) client.Result {
	l := result.Link
	code := maphash.String(im.seed, cmp.Or(l.Code, l.URL+" "+l.ExternalID)) // a new hash link or owned link has no code yet
	content := maphash.Comparable(im.seed, [...]string{l.URL, l.Title, l.Owner, l.ExternalID, formatTime(l.ExpiresAt), formatTime(l.PurgeAt)})
	switch earlier, seen := im.seen[code]; {
	case seen && earlier == content:
		result.Status = http.StatusOK
	case seen:
		return client.Result{Status: http.StatusConflict, Detail: fmt.Sprintf("The code %q is taken by an earlier row.", l.Code)}
	case len(im.seen) < rememberedCodes:
		im.seen[code] = content
	}
	return result
}
