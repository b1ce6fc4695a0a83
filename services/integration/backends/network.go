package backends

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/cenkalti/backoff/v5"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	tcnetwork "github.com/testcontainers/testcontainers-go/network"
)

// brokerNetwork gives each broker a fixed address. A name would leave Docker's DNS with its killed broker, and
// the peers' lookups of it would hang long enough to stop an election.
type brokerNetwork struct {
	*testcontainers.DockerNetwork
	subnet netip.Prefix
}

// newBrokerNetwork tries again after a failure, since another test may take the subnet that this one has just found.
func newBrokerNetwork(ctx context.Context, engine *client.Client, options ...tcnetwork.NetworkCustomizer) (*brokerNetwork, error) {
	return backoff.Retry(ctx, func() (*brokerNetwork, error) { return takeFreeSubnet(ctx, engine, options...) }, backoff.WithMaxTries(5))
}

// takeFreeSubnet lets Docker find a free subnet, and then asks for that one: only then may addresses be fixed.
func takeFreeSubnet(ctx context.Context, engine *client.Client, options ...tcnetwork.NetworkCustomizer) (*brokerNetwork, error) {
	trial, err := tcnetwork.New(ctx, tcnetwork.WithLabels(labels()))
	if err != nil {
		return nil, err
	}
	found, err := engine.NetworkInspect(ctx, trial.ID, client.NetworkInspectOptions{})
	if err := errors.Join(err, trial.Remove(ctx)); err != nil {
		return nil, err
	}
	subnet := found.Network.IPAM.Config[0].Subnet
	options = append(options, tcnetwork.WithLabels(labels()), tcnetwork.WithIPAM(&network.IPAM{Config: []network.IPAMConfig{{Subnet: subnet}}}))
	made, err := tcnetwork.New(ctx, options...)
	if err != nil {
		return nil, err
	}
	return &brokerNetwork{made, subnet}, nil
}

func (n *brokerNetwork) addr(id int) netip.Addr {
	addr := n.subnet.Addr().As4()
	addr[3] += byte(1 + id) // the first is the gateway's
	return netip.AddrFrom4(addr)
}

func (n *brokerNetwork) join(id int) []testcontainers.ContainerCustomizer {
	return []testcontainers.ContainerCustomizer{
		tcnetwork.WithNetwork(nil, n.DockerNetwork),
		testcontainers.WithEndpointSettingsModifier(func(settings map[string]*network.EndpointSettings) {
			settings[n.Name].IPAMConfig = &network.EndpointIPAMConfig{IPv4Address: n.addr(id)}
		}),
	}
}

// CutFromControllers takes the broker with this node id off the controllers' network. Clients and the other
// brokers still reach it, and it goes on believing what it last heard.
func (k *Kafka) CutFromControllers(ctx context.Context, id int) error {
	options := client.NetworkDisconnectOptions{Container: k.Brokers[id-1].container.ID}
	if _, err := k.engine.NetworkDisconnect(ctx, k.control.ID, options); err != nil {
		return fmt.Errorf("cut %s off from the controllers: %w", brokerName(id), err)
	}
	return nil
}

// JoinControllers undoes CutFromControllers.
func (k *Kafka) JoinControllers(ctx context.Context, id int) error {
	_, err := k.engine.NetworkConnect(ctx, k.control.ID, client.NetworkConnectOptions{
		Container:      k.Brokers[id-1].container.ID,
		EndpointConfig: &network.EndpointSettings{IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: k.control.addr(id)}},
	})
	if err != nil {
		return fmt.Errorf("join %s to the controllers: %w", brokerName(id), err)
	}
	return nil
}
