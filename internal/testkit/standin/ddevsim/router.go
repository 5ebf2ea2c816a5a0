package ddevsim

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

// Endpoint is where a Router listens, on 127.0.0.1.
type Endpoint struct {
	HTTPPort, HTTPSPort int
	CA                  []byte // PEM
}

// Router is DDEV's: it answers for a site only under the site's host name, with a certificate from its own CA.
type Router struct {
	Endpoint
	server *http.Server
}

// StartRouter serves site as the project with the given name.
func StartRouter(name string, site http.Handler) (*Router, error) {
	hostname := name + ".ddev.site"
	ca, certificate, err := certify(hostname)
	if err != nil {
		return nil, err
	}
	plain, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	secure, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{certificate}})
	if err != nil {
		return nil, errors.Join(err, plain.Close())
	}
	routes := http.NewServeMux()
	routes.Handle(hostname+"/", site)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	for _, listener := range []net.Listener{plain, secure} {
		go server.Serve(listener) //nolint:errcheck // it ends with Close
	}
	return &Router{Endpoint{plain.Addr().(*net.TCPAddr).Port, secure.Addr().(*net.TCPAddr).Port, ca}, server}, nil
}

// Close stops the router.
func (r *Router) Close() error { return r.server.Close() }

func certify(hostname string) ([]byte, tls.Certificate, error) {
	caKey, caErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(caErr, err); err != nil {
		return nil, tls.Certificate{}, err
	}
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: "ddevsim CA"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: hostname}, DNSNames: []string{hostname}, NotBefore: from, NotAfter: until,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	caDER, caErr := x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)
	der, err := x509.CreateCertificate(rand.Reader, leaf, ca, key.Public(), caKey)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: caDER}),
		tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, errors.Join(caErr, err)
}
