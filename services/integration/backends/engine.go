package backends

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strconv"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

const loopback = "127.0.0.1"

// labels mark what a killed test run leaves behind, for "docker container prune".
func labels() map[string]string {
	return map[string]string{"dev.shortline.test": "true"}
}

func connect(ctx context.Context) (*client.Client, error) {
	const advice = "reach a Docker engine (start Docker, or set DOCKER_HOST): %w"
	engine, err := testcontainers.NewDockerClientWithOpts(ctx)
	if err != nil {
		return nil, fmt.Errorf(advice, err)
	}
	if _, err := engine.Ping(ctx, client.PingOptions{}); err != nil {
		return nil, errors.Join(fmt.Errorf(advice, err), engine.Close())
	}
	return engine.Client, nil
}

// create makes the server's container, not yet started. Each of its ports is
// published on a fixed address: one that Docker chose would change at a restart.
func (s *Server) create(ctx context.Context, image string, addrByPort map[string]string, options ...testcontainers.ContainerCustomizer) error {
	bindings := network.PortMap{}
	for port, addr := range addrByPort {
		host := netip.MustParseAddrPort(addr)
		bindings[network.MustParsePort(port)] = []network.PortBinding{{HostIP: host.Addr(), HostPort: strconv.Itoa(int(host.Port()))}}
		options = append(options, testcontainers.WithExposedPorts(port))
	}
	options = append(options,
		testcontainers.WithHostConfigModifier(func(host *container.HostConfig) { host.PortBindings = bindings }),
		testcontainers.WithLabels(labels()),
		testcontainers.WithNoStart(),
	)
	var err error
	if s.container, err = testcontainers.Run(ctx, image, options...); err != nil {
		err = fmt.Errorf("create %s from the image %s (with no registry in reach, see \"make images\"): %w", s.name, image, err)
		return errors.Join(err, testcontainers.TerminateContainer(s.container))
	}
	return nil
}
