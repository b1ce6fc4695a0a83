package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shortline-dev/shortline/pkg/client"
	"github.com/shortline-dev/shortline/services/internal/model/destination"
	"github.com/shortline-dev/shortline/services/internal/model/domain"
	"github.com/shortline-dev/shortline/services/internal/model/link"
	"github.com/shortline-dev/shortline/services/internal/model/linkfile"
	"github.com/shortline-dev/shortline/services/internal/model/problem"
)

const (
	// maxUnreported bounds the refused rows that wait, for the sake of their order, until a batch is full.
	maxUnreported = 10 * client.MaxBatch
	// maxMovedHosts bounds how many hosts a Summary counts by name.
	maxMovedHosts = 1000
)

// Importer sends a file's links to a server. It is safe to run again.
type Importer struct {
	Client  *client.Client
	Options linkfile.Options
	// Update changes a link that is there to what its row says. Without it, such a link is left alone.
	Update, DryRun bool
	// Domain takes the links whose own domain the server doesn't have. It is empty for the default one.
	Domain string
	// Say is told the plan, and then what is to be said of a row. Coded is told of each link that the file gave no code.
	Say   func(sentence string)
	Coded func(client.Link)
	// Progress is told how many lines are done, and how many there are.
	Progress func(done, lines int)
}

// Summary counts the links of an import.
type Summary struct {
	New, Updated, Present, Refused int
	// Owned counts the owned links among New. The server doesn't say whether it had one already.
	Owned int
	// Taken counts the rows among Refused whose code the server has for another link.
	Taken int
	// Moved counts the links that went in and whose domain the server doesn't have, by that domain.
	Moved map[string]int
}

// Total is the number of links that were dealt with.
func (s Summary) Total() int { return s.New + s.Updated + s.Present + s.Refused }

// run is one run of an Importer.
type run struct {
	*Importer
	Summary
	server  linkfile.Server
	domains []client.Domain
	file    *linkfile.File
	// unreported has the rows that are read and have no result yet, in order.
	unreported []linkfile.Row
}

// Run imports r. An error means that it stopped early, and the Summary says how far it came.
func (im *Importer) Run(ctx context.Context, r io.Reader) (Summary, error) {
	domains, err := im.Client.Domains(ctx)
	if err != nil {
		return Summary{}, err
	}
	server, err := im.describeServer(ctx, domains)
	if err != nil {
		return Summary{}, err
	}
	file, err := linkfile.Open(r, im.Options, server)
	for _, sentence := range file.Plan() {
		im.Say(sentence)
	}
	if err != nil {
		return Summary{}, errors.New(explain(err, server))
	}
	defer file.Close()
	one := &run{Importer: im, Summary: Summary{Moved: map[string]int{}}, server: server, domains: domains, file: file}
	next, stop := iter.Pull2(file.Rows())
	defer stop()
	for more := true; more && err == nil; {
		more, err = one.send(ctx, next)
	}
	if err != nil && len(one.unreported) > 0 {
		err = fmt.Errorf("stopped at line %d, and safe to run again: %w", one.unreported[0].Line, err)
	}
	return one.Summary, err
}

func (im *Importer) describeServer(ctx context.Context, domains []client.Domain) (s linkfile.Server, err error) {
	me, err := im.Client.Me(ctx)
	if err != nil {
		return s, err
	}
	s = linkfile.Server{Owner: cmp.Or(me.Owner, me.Name), Now: time.Now(), Domains: map[string]bool{}}
	if s.BaseURL, err = im.Client.BaseURL(ctx); err != nil {
		return s, err
	}
	for _, d := range domains {
		s.Domains[d.Host] = d.Host != client.DefaultDomain
	}
	s.Find = func(id link.ID) (*linkfile.Link, error) {
		stored, err := im.Client.OnDomain(id.Domain).Get(ctx, id.Code)
		if refusedWith(err, http.StatusNotFound) || refusedWith(err, http.StatusGone) {
			return nil, nil
		}
		return new(storedLink(stored)), err
	}
	switch host, _ := domain.ParseHost(im.Domain); {
	case s.Domains[host]:
		s.Fallback = host
	case im.Domain == "", strings.EqualFold(im.Domain, client.DefaultDomain), host == destination.Host(s.BaseURL):
	default:
		err = fmt.Errorf("--domain: the server has no domain %q, so add it first", im.Domain)
	}
	return s, err
}

// send imports the next rows, and reports whether more may follow. It ends after a batch's share of passwords, equal
// ones too: in a second run, the server checks each link's against a hash of its own.
func (one *run) send(ctx context.Context, next func() (linkfile.Row, error, bool)) (more bool, _ error) {
	var readErr error
	links := func(yield func(client.NewLink) bool) {
		for passwords := 0; passwords < client.MaxBatchPasswords && len(one.unreported) < maxUnreported; {
			var r linkfile.Row
			if r, readErr, more = next(); !more || readErr != nil {
				return
			}
			if r.Err != nil {
				r = linkfile.Row{Line: r.Line, Err: r.Err} // its link may be large
			}
			one.unreported = append(one.unreported, r)
			if r.Link.Password != "" {
				passwords++
			}
			if r.Err == nil && !yield(newLink(r.Link)) {
				return
			}
		}
	}
	create := one.Client.Minimal().CreateAll
	if one.DryRun {
		create = one.Client.Minimal().CheckAll
	}
	err := create(ctx, links, func(_ client.NewLink, result client.Result) error {
		one.reportUnsent()
		if result.Status == 0 || result.Status == http.StatusServiceUnavailable {
			return errors.New(result.Detail)
		}
		err := one.settle(ctx, one.unreported[0], result)
		if err == nil {
			one.unreported = one.unreported[1:]
		}
		return err
	})
	one.reportUnsent()
	return more, cmp.Or(err, readErr)
}

// reportUnsent reports the rows that the reading has refused, up to the next that was sent.
func (one *run) reportUnsent() {
	for len(one.unreported) > 0 && one.unreported[0].Err != nil {
		r := one.unreported[0]
		one.unreported = one.unreported[1:]
		if redirect, ok := errors.AsType[*linkfile.DomainRedirect](r.Err); ok && one.isSet(redirect) {
			one.Present++
		} else {
			one.refuse(r, r.Err)
		}
	}
}

// isSet reports whether a domain has a redirect already, as it does once the advice about that is followed.
func (one *run) isSet(redirect *linkfile.DomainRedirect) bool {
	return slices.ContainsFunc(one.domains, func(d client.Domain) bool {
		settings := map[string]string{"root_url": d.RootURL, "not_found_url": d.NotFoundURL}
		return d.Host == cmp.Or(redirect.Domain, client.DefaultDomain) && settings[redirect.Setting] == storedURL(redirect.URL)
	})
}

func (one *run) refuse(r linkfile.Row, cause error) {
	one.Refused++
	one.Say(fmt.Sprintf("line %d: %s", r.Line, explain(cause, one.server)))
}

// settle counts a row that the server has answered, and tells the user what there is to tell of it.
func (one *run) settle(ctx context.Context, r linkfile.Row, result client.Result) error {
	one.Progress(r.Line, one.file.LastLine())
	// An owned link always gets 200. In a dry run it has a code only if it is stored.
	owned := r.Uncoded && r.Link.ExternalID != "" && result.Status == http.StatusOK
	isNew := result.Status == http.StatusCreated || owned && (!one.DryRun || result.Link.Code == "")
	var changes []string
	var err error
	if one.Update && mayDiffer(r, result) {
		changes, err = one.update(ctx, r, result)
	} else if result.Status != http.StatusOK && result.Status != http.StatusCreated {
		err = refusal(result.Detail)
	}
	switch _, isRefusal := errors.AsType[refusal](err); {
	case isRefusal:
		one.refuse(r, err)
		if result.Code == string(problem.CodeTaken) {
			one.Taken++
		}
		return nil
	case err != nil:
		return err
	case one.DryRun && r.Repeat: // the earlier row would have done it
		one.Present++
	case changes != nil:
		one.Updated++
		one.Say(fmt.Sprintf("line %d: %s: %s", r.Line, cmp.Or(r.Link.Code, result.Link.Code), strings.Join(changes, ", ")))
	case isNew:
		one.New++
		if owned && !one.DryRun {
			one.Owned++
		}
	default:
		one.Present++
	}
	if host := r.MovedFrom; host != "" {
		if one.Moved[host] == 0 && len(one.Moved) >= maxMovedHosts {
			host = "other domains"
		}
		one.Moved[host]++
	}
	for _, warning := range r.Warnings {
		one.Say(fmt.Sprintf("line %d: warning: %s", r.Line, warning))
	}
	if r.Uncoded && result.Link.Code != "" {
		one.Coded(result.Link)
	}
	return nil
}

// refusal costs its row, where any other error stops the import.
type refusal string

func (r refusal) Error() string { return string(r) }

// refusedWith reports whether err is the server's answer with this status.
func refusedWith(err error, status int) bool {
	answer, ok := errors.AsType[*client.Error](err)
	return ok && answer.Status == status
}

func newLink(l linkfile.Link) client.NewLink {
	n := client.NewLink{
		Domain: l.Domain, Code: l.Code, URL: l.URL, Title: l.Title, Tags: l.Tags, Kind: client.Kind(l.Kind), Owner: l.Owner,
		ExternalID: l.ExternalID, CreatedAt: l.CreatedAt, StartsAt: l.StartsAt, ExpiresAt: l.ExpiresAt, PurgeAt: l.PurgeAt,
		ExpiredURL: l.ExpiredURL, ForwardQuery: l.ForwardQuery, Password: l.Password, PasswordHash: l.PasswordHash,
		Clicks: l.Clicks, MaxVisits: l.MaxVisits, Visits: l.Visits, TrackConversions: l.TrackConversions, Card: client.Card(l.Card),
		Deleted: l.Deleted, Erased: l.Erased, TakenDown: l.TakenDown, TakedownReason: l.TakedownReason,
	}
	if l.AnyCase {
		n.Alias, n.Code = l.Code, ""
	}
	for _, rule := range l.Rules {
		n.Rules = append(n.Rules, client.Rule(rule))
	}
	return n
}

// storedLink has just what decides where a link's visitors go.
func storedLink(stored client.Link) linkfile.Link {
	l := linkfile.Link{
		Domain: stored.Domain, Code: stored.Code, URL: stored.URL, ExpiredURL: stored.ExpiredURL,
		StartsAt: stored.StartsAt, ExpiresAt: stored.ExpiresAt, MaxVisits: stored.MaxVisits, ForwardQuery: stored.ForwardQuery,
		Deleted: stored.Deleted, TakenDown: stored.TakenDown, PasswordHash: passwordCell(&stored),
	}
	for _, rule := range stored.Rules {
		l.Rules = append(l.Rules, linkfile.Rule(rule))
	}
	return l
}
