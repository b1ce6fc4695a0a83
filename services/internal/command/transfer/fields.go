package transfer

// Field is something that a column can hold.
type Field string

// The fields that a flag can map. A code may be a whole short link. Extra codes are more names of one link.
const (
	URL        Field = "url"
	Code       Field = "code"
	ExtraCodes Field = "extra-codes"
	Domain     Field = "domain"
	Title      Field = "title"
	Tags       Field = "tags"
	Created    Field = "created"
	Starts     Field = "starts"
	Expires    Field = "expires"
	Clicks     Field = "clicks"
	MaxVisits  Field = "max-visits"
	Password   Field = "password"
	Disabled   Field = "disabled"
	Enabled    Field = "enabled"
	ExternalID Field = "external-id"
)

const (
	shortLink    Field = "short-link"
	domainID     Field = "domain-id"
	status       Field = "status"
	deleted      Field = "deleted"
	purge        Field = "purge"
	expiredURL   Field = "expired-url"
	forwardQuery Field = "forward-query"
	passwordHash Field = "password-hash"
	hasPassword  Field = "has-password"
	iosURL       Field = "ios-url"
	androidURL   Field = "android-url"
	desktopURL   Field = "desktop-url"
	splitURL     Field = "split-url"
	splitPercent Field = "split-percent"
	// Only Shortline's own export has these.
	kind      Field = "kind"
	owner     Field = "owner"
	anyCase   Field = "any-case"
	takenDown Field = "taken-down"
	reason    Field = "takedown-reason"
	erased    Field = "erased"
	rules     Field = "rules"
	visits    Field = "visits"
)

// fields has what each field is, in the words of an import's plan, and its usual headers, folded, the likeliest first.
// A header that means different things in different programs' files is under its product instead.
var fields = []struct {
	Field
	meaning string
	names   []string
}{
	{URL, "the destination", []string{"longurl", "destinationurl", "originalurl", "targeturl", "longlink", "destination", "target", "url", "urls"}},
	{Code, "the code", []string{"shortcode", "code", "keyword", "slug", "alias", "backhalf", "slashtag", "shortid"}},
	{shortLink, "the short link", []string{"shorturl", "shortlink", "bitlink", "link"}},
	{ExtraCodes, "more codes", []string{"customlink", "customlinks", "custombitlink", "custombitlinks"}},
	{Domain, "the domain", []string{"domain", "domainname", "domainfullname", "shortdomain", "customdomain"}},
	{domainID, "the number of a domain", []string{"domainid"}},
	{Title, "the title", []string{"title"}},
	{Tags, "the tags", []string{"tags", "tag"}},
	{Created, "the time of creation", []string{"createdat", "datecreated", "created", "creationdate", "createdon", "timestamp", "date"}},
	{Starts, "the start", []string{"startsat", "validsince", "validfrom", "metavalidsince"}},
	{Expires, "the expiry", []string{
		"expiresat", "expires", "expiry", "validuntil", "metavaliduntil", "expirytime", "expirydate", "expiration", "expirationat",
		"expirationdate", "expireat", "expiredat", "expireson", "expirein",
	}},
	{expiredURL, "the destination after its end", []string{"expiredurl", "expirationurl"}},
	{purge, "the time of purging", []string{"purgeat"}},
	{Clicks, "the clicks", []string{"clicks", "visits", "hits", "engagements", "totalclicks", "visitcount", "visitscount", "visitssummarytotal", "clickcount"}},
	{MaxVisits, "the limit of visits", []string{"maxvisits", "metamaxvisits", "clickslimit", "clicklimit", "maxclicks"}},
	{visits, "the used visits", nil},
	{Password, "the password", []string{"password", "secretkey"}},
	{passwordHash, "the password's hash", []string{"passwordhash"}},
	{hasPassword, "whether it has a password", []string{"haspassword", "passwordprotected"}},
	{status, "the status", []string{"status"}},
	{Disabled, "whether it is disabled", []string{"isdisabled", "disabled", "banned", "isbanned"}},
	{Enabled, "whether it is enabled", []string{"isenabled", "enabled", "isactive", "active"}},
	{deleted, "whether it is deleted", []string{"deleted", "isdeleted", "deletedat"}},
	{forwardQuery, "whether it forwards the query", []string{"forwardquery", "redirectwithquery", "forwardparameters"}},
	{rules, "the rules", nil},
	{iosURL, "the destination on iOS", []string{"iphoneurl", "iosurl", "devicelongurlsios"}},
	{androidURL, "the destination on Android", []string{"androidurl", "devicelongurlsandroid"}},
	{desktopURL, "the destination on a desktop", []string{"devicelongurlsdesktop"}},
	{splitURL, "a split's other destination", []string{"spliturl"}},
	{splitPercent, "that destination's share", []string{"splitpercent"}},
	{ExternalID, "the external ID", []string{"externalid"}},
	{kind, "the kind", nil},
	{owner, "the owner", nil},
	{anyCase, "whether it matches in any case", nil},
	{takenDown, "whether it is taken down", nil},
	{reason, "the takedown's reason", nil},
	{erased, "whether it is erased", nil},
}

// partOf has the fields that go unread when a flag leaves another one unread.
var partOf = map[Field]Field{shortLink: Code, domainID: Domain, passwordHash: Password, hasPassword: Password}
