package manage

import (
	"context"
	"errors"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/shortline-dev/shortline/pkg/event"
	"github.com/shortline-dev/shortline/services/internal/deployment"
	"github.com/shortline-dev/shortline/services/internal/eventlog"
	"github.com/shortline-dev/shortline/services/internal/httpd"
	"github.com/shortline-dev/shortline/services/internal/link"
)

const pendingTimeout = 3 * time.Second

// storePending does the writer's work for these codes, which share a partition. Afterwards the table has every
// link that was answered with one of them, even if the writer is down.
func (s *service) storePending(ctx context.Context, codes ...string) error {
	commands, err := s.readPending(ctx, codes)
	if err != nil {
		s.warn.Do(func() { s.Logger.Warn("cannot read the pending commands", "error", err) })
		return httpd.NewProblem(fasthttp.StatusServiceUnavailable,
			"This code has the shape of a hash code, and the log can't tell just now whether a new link has it.")
	}
	for _, command := range commands {
		if _, err := s.Links.StoreHash(ctx, command); err != nil && !errors.Is(err, link.ErrTaken) {
			return err
		}
	}
	return nil
}

// readPending returns the earliest pending command of each code that has one.
func (s *service) readPending(ctx context.Context, codes []string) ([]link.Command, error) {
	ctx, cancel := context.WithTimeout(ctx, pendingTimeout)
	defer cancel()
	p := s.Bus.PartitionOf(eventlog.Commands, []byte(codes[0]))
	committed, err := s.Bus.Committed(ctx, deployment.WriterGroup, eventlog.Commands, s.Bus.Count())
	if err != nil {
		return nil, err
	}
	wanted := make(map[string]bool, len(codes))
	for _, code := range codes {
		wanted[code] = true
	}
	var commands []link.Command
	err = s.Bus.ReadToEnd(ctx, p, &committed[p.Index], func(records []eventlog.Record) error {
		for _, record := range records {
			if !wanted[string(record.Key)] {
				continue
			}
			command, err := link.DecodeCommand(record.Value)
			if errors.Is(err, event.ErrNewer) {
				return err
			}
			if err == nil {
				commands, wanted[command.Code] = append(commands, command), false
			}
		}
		return nil
	})
	return commands, err
}
