// Package kafka is the event log on Kafka.
package kafka

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"strings"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/metadata"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/shortline-dev/shortline/services/internal/eventlog"
)

const (
	clientID    = "shortline"
	dialTimeout = 2 * time.Second
	// kafka-go learns of a new leader only from this timer, which is also the metadata request's time limit.
	metadataTTL = 750 * time.Millisecond
)

var (
	errClosed      = errors.New("the log is closed")
	validNamespace = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,200}$`)
)

// Config says how to reach a cluster.
type Config struct {
	Brokers []string
	// Namespace and a dot start the name of every topic and group.
	Namespace string
	// TLS is nil for plain text.
	TLS *tls.Config
	// SASLMechanism is empty, plain, scram-sha-256 or scram-sha-512.
	SASLMechanism              string
	SASLUsername, SASLPassword string
	Logger                     *slog.Logger
}

// Log implements eventlog.Log.
type Log struct {
	config    Config
	sasl      sasl.Mechanism
	transport *transport
	client    *kafkago.Client
	topics    map[eventlog.Topic]*topic

	metadata *shared[*metadata.Response]

	mu     sync.Mutex
	queues map[int32]*queue // by leader
	ends   map[eventlog.Partition]*shared[int64]
}

var _ eventlog.Log = (*Log)(nil)

// Open does no I/O, so a service can start while Kafka is down.
func Open(config Config) (*Log, error) {
	brokers, err := cleanBrokers(config.Brokers)
	if err != nil {
		return nil, err
	}
	config.Brokers = brokers
	if !validNamespace.MatchString(config.Namespace) {
		return nil, fmt.Errorf("namespace %q must be 1 to 200 letters, digits, dots, dashes or underscores", config.Namespace)
	}
	mechanism, err := saslMechanism(config)
	if err != nil {
		return nil, err
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	l := &Log{
		config: config,
		sasl:   mechanism,
		topics: map[eventlog.Topic]*topic{},
		queues: map[int32]*queue{},
		ends:   map[eventlog.Partition]*shared[int64]{},
	}
	l.metadata = share(l.freshMetadata)
	var names []string
	for _, t := range eventlog.Topics() {
		l.topics[t] = &topic{name: l.qualify(string(t))}
		names = append(names, l.topics[t].name)
	}
	l.transport = newTransport(&kafkago.Transport{
		ClientID:       clientID,
		DialTimeout:    dialTimeout,
		MetadataTTL:    metadataTTL,
		MetadataTopics: names,
		TLS:            config.TLS,
		SASL:           mechanism,
	})
	l.client = &kafkago.Client{Addr: kafkago.TCP(config.Brokers...), Transport: l.transport}
	return l, nil
}

// Close drops the connections. Stop Consume first, so that it can leave its group.
func (l *Log) Close() error {
	l.transport.close()
	return nil
}

// cleanBrokers forgives the spaces and the last comma of a typed list.
func cleanBrokers(typed []string) ([]string, error) {
	var brokers []string
	for _, broker := range typed {
		if broker = strings.TrimSpace(broker); broker == "" {
			continue
		}
		if host, port, err := net.SplitHostPort(broker); err != nil || host == "" || port == "" || strings.Contains(broker, "/") {
			return nil, fmt.Errorf("the Kafka broker %q is not of the form host:port", broker)
		}
		brokers = append(brokers, broker)
	}
	if len(brokers) == 0 {
		return nil, errors.New("no Kafka brokers are given")
	}
	return brokers, nil
}

func saslMechanism(config Config) (sasl.Mechanism, error) {
	var algorithm scram.Algorithm
	switch strings.ToLower(config.SASLMechanism) {
	case "":
		if config.SASLUsername != "" || config.SASLPassword != "" {
			return nil, errors.New("a SASL user name or password needs a SASL mechanism")
		}
		return nil, nil
	case "plain":
		return plain.Mechanism{Username: config.SASLUsername, Password: config.SASLPassword}, nil
	case "scram-sha-256":
		algorithm = scram.SHA256
	case "scram-sha-512":
		algorithm = scram.SHA512
	default:
		return nil, fmt.Errorf("SASL mechanism %q is not plain, scram-sha-256 or scram-sha-512", config.SASLMechanism)
	}
	mechanism, err := scram.Mechanism(algorithm, config.SASLUsername, config.SASLPassword)
	if err != nil {
		// The library's error quotes the password.
		return nil, errors.New("the SASL user name or password has a character that SCRAM forbids")
	}
	return mechanism, nil
}

func (l *Log) qualify(name string) string { return l.config.Namespace + "." + name }

// failure names the action and the brokers.
func (l *Log) failure(action string, err error) error {
	return fmt.Errorf("%s on Kafka at %s: %w", action, strings.Join(l.config.Brokers, ","), err)
}
