package backends

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/client"
	"github.com/segmentio/kafka-go"
	"github.com/testcontainers/testcontainers-go"
	tcnetwork "github.com/testcontainers/testcontainers-go/network"
	"golang.org/x/sync/errgroup"

	"github.com/shortline-dev/shortline/services/integration/ports"
)

const defaultKafkaImage = "apache/kafka:4.4.0"

//go:embed kafka.env
var sharedKafkaEnv string

// KafkaOptions shape a cluster. The zero value is one plain broker.
type KafkaOptions struct {
	// Brokers is the cluster's size: 1 or 3.
	Brokers int
	// Advertise is called for each broker in turn, before it starts, with its
	// direct address. It returns the address that clients are told instead,
	// such as a proxy's. Brokers reach each other directly.
	Advertise func(direct string) (string, error)
	// Secure adds a listener with TLS and SASL to each broker.
	Secure bool
	// Env adds to or replaces the brokers' KAFKA_* settings.
	Env map[string]string
}

// Kafka is an Apache Kafka cluster whose brokers are also its controllers.
type Kafka struct {
	// Brokers[i] has the node id i+1.
	Brokers []*Server
	// Addrs are the brokers' advertised addresses, with no TLS or SASL.
	Addrs []string
	// Secure is nil unless [KafkaOptions.Secure] was set.
	Secure *SecureListener

	engine *client.Client
	// Records travel on network. The controllers have a network of their own, so that it can be cut alone.
	network, control *brokerNetwork
	// creators make each broker's container.
	creators []func(context.Context) error
}

// StartKafka returns a cluster with no topics, once every broker knows all the others.
func StartKafka(ctx context.Context, options KafkaOptions) (*Kafka, error) {
	options.Brokers = cmp.Or(options.Brokers, 1)
	if options.Brokers != 1 && options.Brokers != 3 {
		return nil, fmt.Errorf("a cluster has 1 or 3 brokers, not %d", options.Brokers)
	}
	engine, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	k := &Kafka{engine: engine}
	if err := k.start(ctx, options); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

// Each does the same to all brokers at once: k.Each(ctx, (*Server).Kill).
func (k *Kafka) Each(ctx context.Context, do func(*Server, context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, broker := range k.Brokers {
		group.Go(func() error { return do(broker, ctx) })
	}
	return group.Wait()
}

// Close removes the cluster and its data.
func (k *Kafka) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	var errs []error
	for _, broker := range k.Brokers {
		errs = append(errs, broker.remove(ctx))
	}
	for _, network := range []*brokerNetwork{k.network, k.control} {
		if network != nil {
			errs = append(errs, network.Remove(ctx))
		}
	}
	if k.Secure != nil {
		errs = append(errs, os.Remove(k.Secure.CAFile))
	}
	return errors.Join(append(errs, k.engine.Close())...)
}

func (k *Kafka) start(ctx context.Context, options KafkaOptions) (err error) {
	size := options.Brokers
	addrs := make([]string, 2*size)
	for i := range addrs {
		addrs[i] = ports.Free()
	}
	if options.Secure {
		if k.Secure, err = newSecureListener(addrs[size:]); err != nil {
			return err
		}
	}
	if k.network, err = newBrokerNetwork(ctx, k.engine); err != nil {
		return fmt.Errorf("create the brokers' network: %w", err)
	}
	// An internal network is never a container's default route, so leaving it does not move the published ports.
	if k.control, err = newBrokerNetwork(ctx, k.engine, tcnetwork.WithInternal()); err != nil {
		return fmt.Errorf("create the controllers' network: %w", err)
	}
	for i, addr := range addrs[:size] {
		if err := k.addBroker(ctx, i+1, addr, options); err != nil {
			return err
		}
	}
	if err := k.Each(ctx, (*Server).Start); err != nil {
		return err
	}
	for _, broker := range k.Brokers {
		for id := 1; id <= size; id++ {
			if err := broker.await(ctx, knowsBroker(broker.Addr, id)); err != nil {
				return err
			}
		}
	}
	if k.Secure != nil {
		return k.addScramUser(ctx)
	}
	return nil
}

func (k *Kafka) addBroker(ctx context.Context, id int, addr string, options KafkaOptions) error {
	broker := &Server{Addr: addr, name: brokerName(id), engine: k.engine, probe: knowsBroker(addr, id)}
	advertised := addr
	if options.Advertise != nil {
		var err error
		if advertised, err = options.Advertise(addr); err != nil {
			return fmt.Errorf("advertise %s: %w", broker.name, err)
		}
	}
	env := k.brokerEnv(id, options.Brokers, advertised)
	published := map[string]string{"9092/tcp": addr}
	if k.Secure != nil {
		published[securePort+"/tcp"] = k.Secure.Addrs[id-1]
		addSecureListener(env, k.Secure.Addrs[id-1])
	}
	maps.Copy(env, options.Env)

	create := func(ctx context.Context) error {
		settings := append(k.network.join(id), testcontainers.WithEnv(env))
		if k.Secure != nil {
			settings = append(settings, testcontainers.WithFiles(textFile(keystorePath, k.Secure.keystore)))
		}
		return broker.create(ctx, cmp.Or(os.Getenv("SHORTLINE_TEST_KAFKA_IMAGE"), defaultKafkaImage), published, settings...)
	}
	if err := create(ctx); err != nil {
		return err
	}
	k.Brokers = append(k.Brokers, broker)
	k.Addrs = append(k.Addrs, advertised)
	k.creators = append(k.creators, create)
	return k.JoinControllers(ctx, id)
}

func brokerName(id int) string {
	return "kafka-" + strconv.Itoa(id)
}

func (k *Kafka) brokerEnv(id, size int, advertised string) map[string]string {
	var voters []string
	for voter := 1; voter <= size; voter++ {
		voters = append(voters, fmt.Sprintf("%d@%s:9093", voter, k.control.addr(voter)))
	}
	env := map[string]string{
		"KAFKA_NODE_ID":                          strconv.Itoa(id),
		"KAFKA_CONTROLLER_QUORUM_VOTERS":         strings.Join(voters, ","),
		"KAFKA_LISTENERS":                        "CLIENT://:9092,CONTROLLER://:9093,PEER://:9094",
		"KAFKA_ADVERTISED_LISTENERS":             fmt.Sprintf("CLIENT://%s,PEER://%s:9094", advertised, k.network.addr(id)),
		"KAFKA_LISTENER_SECURITY_PROTOCOL_MAP":   "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT,PEER:PLAINTEXT",
		"KAFKA_INTER_BROKER_LISTENER_NAME":       "PEER",
		"KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR": strconv.Itoa(size),
		// A dead broker loses its partitions, and may rejoin, after 4 s and not the usual 9.
		"KAFKA_BROKER_SESSION_TIMEOUT_MS":    "4000",
		"KAFKA_BROKER_HEARTBEAT_INTERVAL_MS": "500",
	}
	for line := range strings.Lines(sharedKafkaEnv) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok && !strings.HasPrefix(name, "#") {
			env[name] = value
		}
	}
	return env
}

// knowsBroker is a probe that passes once the broker at addr lists broker id as live.
func knowsBroker(addr string, id int) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := kafka.DialContext(ctx, "tcp", addr)
		if err != nil {
			return fmt.Errorf("connect: %w", err)
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		live, err := conn.Brokers()
		if err != nil {
			return fmt.Errorf("list brokers: %w", err)
		}
		if !slices.ContainsFunc(live, func(b kafka.Broker) bool { return b.ID == id }) {
			return fmt.Errorf("%s is not yet live", brokerName(id))
		}
		return nil
	}
}

func textFile(path, text string) testcontainers.ContainerFile {
	return testcontainers.ContainerFile{Reader: strings.NewReader(text), ContainerFilePath: path, FileMode: 0o644}
}
