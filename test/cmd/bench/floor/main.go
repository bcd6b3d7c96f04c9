// Command floor is the least that a webhook in Go can do: over HTTPS, it
// discards the body and writes a fixed reply.
package main

import (
	"crypto/tls"
	"flag"
	"io"
	"log"
	"net/http"
	"path/filepath"
)

func main() {
	address := flag.String("address", "", "host:port to listen on")
	certDir := flag.String("cert-dir", "", "folder with tls.crt and tls.key")
	text := flag.String("reply", "", "the reply to every request")
	flag.Parse()

	reply, contentType := []byte(*text), []string{"application/json"}
	server := &http.Server{
		Addr:      *address,
		TLSConfig: &tls.Config{MinVersion: tls.VersionTLS12},
		Protocols: new(http.Protocols),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header()["Content-Type"] = contentType
			_, _ = w.Write(reply)
		}),
	}
	server.Protocols.SetHTTP1(true)
	log.Fatal(server.ListenAndServeTLS(filepath.Join(*certDir, "tls.crt"), filepath.Join(*certDir, "tls.key")))
}
