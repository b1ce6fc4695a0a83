package apikey

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/time/rate"

	"github.com/shortline-dev/shortline/services/internal/httpd"
	"github.com/shortline-dev/shortline/services/internal/overrides"
	"github.com/shortline-dev/shortline/services/internal/store"
)

const (
	// confirmInterval is how long a revoked key can last where the event of its revocation hasn't arrived.
	confirmInterval = time.Minute
	lookupTimeout   = 150 * time.Millisecond
	// lookupsPerSecond keeps made-up keys from loading the table.
	lookupsPerSecond = 50
)

// Caller is the holder of a valid key.
type Caller struct {
	Name  string
	Admin bool
}

// Checker tells who holds a token.
type Checker struct {
	table     Table
	known     *overrides.Set
	admin     []byte // nil if there is no admin key
	lookups   *rate.Limiter
	confirmed sync.Map // a real key's name to when the table was last asked about it
}

// NewChecker returns a Checker. An empty adminKey matches nothing.
func NewChecker(s store.Store, known *overrides.Set, adminKey string) *Checker {
	c := &Checker{table: Table{s}, known: known, lookups: rate.NewLimiter(lookupsPerSecond, lookupsPerSecond)}
	if adminKey != "" {
		sum := sha256.Sum256([]byte(adminKey))
		c.admin = sum[:]
	}
	return c
}

// check returns the holder of token, or why there is none.
func (c *Checker) check(token string, need Need) (Caller, *httpd.Problem) {
	if token == "" {
		return Caller{}, httpd.NewProblem(fasthttp.StatusUnauthorized, "An API key is needed. Send it as Authorization: Bearer KEY.")
	}
	sum := sha256.Sum256([]byte(token))
	if subtle.ConstantTimeCompare(sum[:], c.admin) == 1 {
		return Caller{Name: AdminName, Admin: true}, nil
	}
	if name, ok := nameOf(token); ok {
		caller, valid := c.match(name, sum)
		if !valid { // the key may be newer than its event
			if err := c.refresh(name); err != nil && !c.known.Complete() {
				return Caller{}, httpd.NewProblem(fasthttp.StatusServiceUnavailable, "The API key can't be checked just now.")
			}
			caller, valid = c.match(name, sum)
		}
		if valid && c.confirm(name, need) {
			caller, valid = c.match(name, sum)
		}
		if valid {
			return caller, nil
		}
	}
	return Caller{}, httpd.NewProblem(fasthttp.StatusUnauthorized, "The API key is wrong, or has been revoked.")
}

func nameOf(token string) (string, bool) {
	rest, ours := strings.CutPrefix(token, tokenPrefix)
	name, _, _ := strings.Cut(rest, "_")
	return name, ours && IsName(name)
}

func (c *Checker) match(name string, sum [sha256.Size]byte) (Caller, bool) {
	key := c.known.Key(name)
	valid := subtle.ConstantTimeCompare(sum[:], key.GetSha256()) == 1 && !key.GetRevoked()
	return Caller{Name: name, Admin: key.GetAdmin()}, valid
}

// confirm asks the table about a key, if that is due, and reports whether it has waited for the answer. What is
// known stands until the table answers.
func (c *Checker) confirm(name string, need Need) bool {
	if last, ok := c.confirmed.Load(name); ok && time.Since(last.(time.Time)) < confirmInterval {
		return false
	}
	if need != Confirmed {
		c.confirmed.Store(name, time.Now())
		go c.read(name) //nolint:errcheck // as above
		return false
	}
	if c.read(name) == nil {
		c.confirmed.Store(name, time.Now())
	}
	return true
}

func (c *Checker) refresh(name string) error {
	if !c.lookups.Allow() {
		return errors.New("too many lookups")
	}
	return c.read(name)
}

func (c *Checker) read(name string) error {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	key, err := c.table.Get(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err == nil {
		c.known.Apply(Event(key))
	}
	return err
}
