package backends

import (
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"errors"
	"fmt"
	"hash"
	"os"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
)

// The one user of a secure listener, under PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512.
const (
	SASLUser     = "shortline"
	SASLPassword = "shortline-test-password"
)

const (
	securePort      = "9095"
	keystorePath    = "/tmp/broker.pem"
	scramIterations = 4096 // the least that Kafka accepts
)

// SecureListener is a second way into a cluster, which demands TLS and SASL.
type SecureListener struct {
	// Addrs has one address for each broker.
	Addrs []string
	// CAFile is the PEM certificate of the authority behind the brokers' own.
	CAFile string
	// TLS trusts that authority alone.
	TLS *tls.Config

	keystore string
}

func newSecureListener(addrs []string) (*SecureListener, error) {
	certs, err := newCertificates()
	if err != nil {
		return nil, err
	}
	file, err := os.CreateTemp("", "shortline-ca-*.pem")
	if err != nil {
		return nil, fmt.Errorf("create the CA file: %w", err)
	}
	_, err = file.WriteString(certs.authority)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, errors.Join(fmt.Errorf("write the CA file: %w", err), os.Remove(file.Name()))
	}
	return &SecureListener{Addrs: addrs, CAFile: file.Name(), TLS: &tls.Config{RootCAs: certs.roots}, keystore: certs.keystore}, nil
}

// addSecureListener names the listener SECURE: the apache/kafka image demands
// key store passwords for one whose name has SSL in it.
func addSecureListener(env map[string]string, advertised string) {
	const (
		listener   = "KAFKA_LISTENER_NAME_SECURE_"
		scramLogin = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
	)
	env["KAFKA_LISTENERS"] += ",SECURE://:" + securePort
	env["KAFKA_ADVERTISED_LISTENERS"] += ",SECURE://" + advertised
	env["KAFKA_LISTENER_SECURITY_PROTOCOL_MAP"] += ",SECURE:SASL_SSL"
	env["KAFKA_SSL_KEYSTORE_TYPE"] = "PEM"
	env["KAFKA_SSL_KEYSTORE_LOCATION"] = keystorePath
	env["KAFKA_SASL_ENABLED_MECHANISMS"] = "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512"
	env[listener+"PLAIN_SASL_JAAS_CONFIG"] = fmt.Sprintf(
		"org.apache.kafka.common.security.plain.PlainLoginModule required user_%s=%q;", SASLUser, SASLPassword)
	env[listener+"SCRAM___SHA___256_SASL_JAAS_CONFIG"] = scramLogin
	env[listener+"SCRAM___SHA___512_SASL_JAAS_CONFIG"] = scramLogin
}

// addScramUser stores the user's SCRAM credentials, which no setting can do,
// and returns once every broker accepts them.
func (k *Kafka) addScramUser(ctx context.Context) error {
	transport := &kafka.Transport{TLS: k.Secure.TLS, SASL: plain.Mechanism{Username: SASLUser, Password: SASLPassword}}
	defer transport.CloseIdleConnections()
	admin := &kafka.Client{Addr: kafka.TCP(k.Secure.Addrs...), Transport: transport, Timeout: startTimeout}

	for _, kind := range []struct {
		mechanism kafka.ScramMechanism
		algorithm scram.Algorithm
		hash      func() hash.Hash
	}{
		{kafka.ScramMechanismSha256, scram.SHA256, sha256.New},
		{kafka.ScramMechanismSha512, scram.SHA512, sha512.New},
	} {
		if err := putScramCredential(ctx, admin, kind.mechanism, kind.hash); err != nil {
			return fmt.Errorf("store the %s credential: %w", kind.algorithm.Name(), err)
		}
		for i, broker := range k.Brokers {
			if err := broker.await(ctx, k.Secure.logsIn(i, kind.algorithm)); err != nil {
				return err
			}
		}
	}
	return nil
}

func putScramCredential(ctx context.Context, admin *kafka.Client, mechanism kafka.ScramMechanism, newHash func() hash.Hash) error {
	salt := []byte(rand.Text())
	salted, err := pbkdf2.Key(newHash, SASLPassword, salt, scramIterations, newHash().Size())
	if err != nil {
		return err
	}
	response, err := admin.AlterUserScramCredentials(ctx, &kafka.AlterUserScramCredentialsRequest{
		Upsertions: []kafka.UserScramCredentialsUpsertion{
			{Name: SASLUser, Mechanism: mechanism, Iterations: scramIterations, Salt: salt, SaltedPassword: salted},
		},
	})
	if err != nil {
		return err
	}
	return response.Results[0].Error
}

// logsIn is a probe that passes once the given broker accepts the user.
func (l *SecureListener) logsIn(broker int, algorithm scram.Algorithm) func(context.Context) error {
	return func(ctx context.Context) error {
		mechanism, err := scram.Mechanism(algorithm, SASLUser, SASLPassword)
		if err != nil {
			return fmt.Errorf("prepare %s: %w", algorithm.Name(), err)
		}
		conn, err := (&kafka.Dialer{TLS: l.TLS, SASLMechanism: mechanism}).DialContext(ctx, "tcp", l.Addrs[broker])
		if err != nil {
			return fmt.Errorf("log in with %s: %w", algorithm.Name(), err)
		}
		return conn.Close()
	}
}
