package browser_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shortline-dev/shortline/services/integration/backends"
	"github.com/shortline-dev/shortline/services/integration/rig"
)

type scene struct {
	name string
	play func(member)
}

// journeys go through every screen, and run on both kinds of backend.
var journeys = []scene{
	{"an owner", member.ownsALink},
	{"a moderator", member.moderates},
	{"an admin", member.administers},
	{"analytics", member.analyses},
	{"a young link", member.averagesAYoungLink},
	{"many tags", member.findsTags},
	{"many links at once", member.changesMany},
	{"import and export", member.importsAndExports},
	{"a workspace", member.setsUpAWorkspace},
	{"a campaign", member.runsACampaign},
	{"a QR code", member.stylesAQRCode},
	{"a colleague", member.worksBesideAColleague},
	{"a link that changes", member.moderatesAMovingLink},
	{"a cut connection", member.isCutOff},
	{"success that is none", member.isToldTheTruth},
}

// play gives each scene a window of its own, on a server that has a second domain.
func play(t *testing.T, f *front, scenes ...scene) {
	f.call(t, rig.AdminKey, "PUT", "/domains/"+brandHost, fields{"root_url": "https://acme.example/"})
	for _, s := range scenes {
		t.Run(s.name, func(t *testing.T) { s.play(newMember(t, f)) })
	}
}

func TestTheSignedInPageInADataFolder(t *testing.T) {
	data := t.TempDir()
	server := rig.NewProcess(t.TempDir(), "serve", binary, "serve", "--data", data)
	server.Argv = append(append(server.Argv, serverFlags("")...), rig.Unlimited("serve")...)
	t.Cleanup(server.Kill)
	require.NoError(t, server.Start())
	f := newFront(t, server, "")
	samples := addSamples(t, f, data)
	play(t, f, append([]scene{
		{"the overview and the list", samples.browse},
		{"statistics in the viewer's zone", samples.readStatistics},
		{"roles", samples.tryRoles},
		{"a long list", member.keepsThePlace},
		{"a double click", member.doubleClicks},
		{"a lost answer", member.triesAgain},
		{"errors and states", member.errs},
		{"the longest texts", member.hasTheLongestOfEverything},
		{"an even split", member.splitsEvenly},
		{"another admin", member.worksBesideAnAdmin},
		{"international hosts", member.readsInternationalHosts},
		{"sessions", member.comesAndGoes},
		{"the starts of destinations", member.replacesStarts},
		{"a file of several batches", member.importsInBatches},
		{"the keyboard alone", member.usesNoMouse},
	}, journeys...)...)
}

// This server's base URL has a path.
func TestTheSignedInPageOnKafkaAndDynamoDB(t *testing.T) {
	var broker *backends.Kafka
	var brokerErr error
	var starting sync.WaitGroup
	starting.Go(func() { broker, brokerErr = backends.StartKafka(t.Context(), backends.KafkaOptions{}) })
	dynamoDB, tableErr := backends.StartDynoxideInMemory(t.Context())
	starting.Wait()
	t.Cleanup(func() {
		if broker != nil {
			assert.NoError(t, broker.Close())
		}
		if dynamoDB != nil {
			assert.NoError(t, dynamoDB.Close())
		}
	})
	require.NoError(t, errors.Join(brokerErr, tableErr))
	table := &moodyTable{endpoint: dynamoDB.Endpoint()}
	proxy := httptest.NewServer(table)
	t.Cleanup(proxy.Close)
	d, err := rig.NewDeployment(binary, t.TempDir(), broker.Addrs, proxy.URL, 1)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	// A new broker takes a moment to have group offsets, and until then much gets 503.
	require.NoError(t, d.AwaitWriter())
	clickHouse, err := backends.StartClickHouse(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, clickHouse.Close()) })
	awaitSettledNetwork(t)
	require.NoError(t, d.UseAnalytics(clickHouse.Endpoint()))
	server := d.Add("serve", serverFlags("/go")...)
	require.NoError(t, server.Start())

	play(t, newFront(t, server, "/go"), append(journeys,
		scene{"a list that lags", func(m member) { m.outrunsTheList(table) }},
		scene{"an outage", func(m member) { m.sitsOutAnOutage(table, broker.Brokers[0]) }},
	)...)

	// A visitor follows short URLs, so these need a server whose base URL is its own.
	public := d.Add("serve", "--publish-timeout=30s", "--lookup-timeout=30s")
	require.NoError(t, public.Start())
	t.Run("the public pages", func(t *testing.T) { visitThePublicPages(t, public.URL()) })
}

// moodyTable is a proxy that adds what the stand-in for DynamoDB lacks: an index that lags, and an outage.
type moodyTable struct {
	endpoint string
	down     atomic.Bool
	// frozen has the first answer to each query of the owners' index. It is nil while the index follows the table.
	frozen atomic.Pointer[sync.Map]
}

func (p *moodyTable) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || p.down.Load() {
		panic(http.ErrAbortHandler)
	}
	var headers []string
	for name := range r.Header {
		headers = append(headers, name+": "+r.Header.Get(name))
	}
	answer := rig.Send(r.Method, p.endpoint, body, headers...)
	if answer.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	asksTheIndex := strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".Query") && bytes.Contains(body, []byte(`"by-owner"`))
	if frozen := p.frozen.Load(); frozen != nil && asksTheIndex && answer.Status == http.StatusOK {
		first, _ := frozen.LoadOrStore(string(body), answer)
		answer = first.(rig.Answer)
	}
	pass(w, answer)
}

func (m member) outrunsTheList(table *moodyTable) {
	_, key := m.newKey(m.t, nil)
	for _, alias := range []string{"lag-edited", "lag-deleted"} {
		m.call(m.t, key, "POST", "/links", fields{"alias": alias, "url": "https://example.com/old"})
	}
	m.signsIn(key)
	table.frozen.Store(new(sync.Map))
	defer table.frozen.Store(nil)
	m.presses("Links", "New link")
	m.types("Destination", "example.com/new")
	m.types("Alias", "lag-made\r")
	m.isTold(m.prefix + "lag-made is ready.")
	m.opens("links/lag-edited?tab=settings")
	m.types("Destination", "example.com/edited\r")
	m.reads("Saved.")
	m.opens("links/lag-deleted")
	m.presses("Delete", "Delete")
	m.isTold(m.prefix + "lag-deleted is deleted.")

	require.NotContains(m.t, string(m.send(key, "GET", "/links", nil).Body), "lag-made", "the server's list lags")
	m.presses("Links")
	m.lists(".rows .name, .rows .leads", m.prefix+"lag-made", "example.com/new", m.prefix+"lag-edited", "example.com/edited")
}

func (m member) sitsOutAnOutage(table *moodyTable, broker *backends.Server) {
	m.call(m.t, rig.AdminKey, "POST", "/links", fields{"alias": "outage", "url": "https://example.com/"})
	m.signsIn(rig.AdminKey)
	m.opens("links/outage?tab=settings")
	m.passes503.Store(true)
	table.down.Store(true)
	m.types("Title", "Typed in the dark\r")
	m.isRefused("The server can’t reach its storage just now. This may or may not have been done, and it is safe to try again.")
	m.presses("History")
	m.isRefused("The server can’t reach its storage just now. Try again in a moment.")
	m.inspects("outage")
	table.down.Store(false)
	m.passes503.Store(false)
	m.presses("Try again")
	m.reads("Created")

	require.NoError(m.t, broker.Pause(m.t.Context()))
	defer func() { assert.NoError(m.t, broker.Resume(context.Background())) }()
	m.presses("Settings", "Save changes")
	m.lists(`.notice[data-tone="warn"]`, "Saved. It may take up to 10 seconds for this to show everywhere.")
	m.lists("h1", "Typed in the dark")
}
