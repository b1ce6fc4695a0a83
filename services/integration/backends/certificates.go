package backends

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"
)

// certificates are a throwaway authority and what it signed for the brokers.
type certificates struct {
	roots     *x509.CertPool
	authority string // PEM
	keystore  string // PEM: the brokers' key and certificate
}

func newCertificates() (certificates, error) {
	ca, caKey, err := issue(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "Shortline test authority"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}, nil, nil)
	if err != nil {
		return certificates{}, fmt.Errorf("make the test authority: %w", err)
	}
	cert, key, err := issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "Shortline test broker"},
		IPAddresses: []net.IP{net.ParseIP(loopback)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, ca, caKey)
	if err != nil {
		return certificates{}, fmt.Errorf("make the brokers' certificate: %w", err)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return certificates{}, fmt.Errorf("encode the brokers' key: %w", err)
	}
	roots := x509.NewCertPool()
	roots.AddCert(ca)
	return certificates{
		roots:     roots,
		authority: encodePEM("CERTIFICATE", ca.Raw),
		keystore:  encodePEM("PRIVATE KEY", keyDER) + encodePEM("CERTIFICATE", cert.Raw),
	}, nil
}

// issue makes a key and its certificate, which signs itself if parent is nil.
func issue(template, parent *x509.Certificate, parentKey *ecdsa.PrivateKey) (*x509.Certificate, *ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	if parent == nil {
		parent, parentKey = template, key
	}
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().AddDate(0, 0, 7)
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	if err != nil {
		return nil, nil, err
	}
	cert, err := x509.ParseCertificate(der)
	return cert, key, err
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
