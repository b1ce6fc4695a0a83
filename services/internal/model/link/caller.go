package link

import "slices"

// Role is what a key may do.
type Role string

// The roles.
const (
	// RoleAdmin may do everything, to every link.
	RoleAdmin Role = "admin"
	// RoleUser makes, reads and changes its owner's links.
	RoleUser Role = "user"
	// RoleReader reads its owner's links, and changes nothing.
	RoleReader Role = "reader"
	// RoleModerator finds any link, takes it down and blocks, and does no more.
	RoleModerator Role = "moderator"
)

// Roles lists them all.
var Roles = []Role{RoleUser, RoleReader, RoleModerator, RoleAdmin}

// Caller is the holder of a valid API key.
type Caller struct {
	// Name is the key's. Several keys may have one Owner, and then share its links.
	Name, Owner string
	Role        Role
	// Domains are the only ones that the key reaches, as a link's ID has them. With none, it reaches all.
	Domains []string
}

// IsAdmin reports whether the caller may do everything.
func (c Caller) IsAdmin() bool { return c.Role == RoleAdmin }

// SeesAll reports whether the caller may see the links of every owner.
func (c Caller) SeesAll() bool { return c.IsAdmin() || c.Role == RoleModerator }

// Writes reports whether the caller may make and change links.
func (c Caller) Writes() bool { return c.IsAdmin() || c.Role == RoleUser }

// MayUse reports whether the caller reaches links on this domain.
func (c Caller) MayUse(domain string) bool {
	return len(c.Domains) == 0 || slices.Contains(c.Domains, domain)
}

// Reaches reports whether the caller may see l. Its role says whether it may change l too.
func (c Caller) Reaches(l *Link) bool {
	return c.SeesAll() || l.Named() && l.Owner == c.Owner && c.MayUse(l.Domain)
}
