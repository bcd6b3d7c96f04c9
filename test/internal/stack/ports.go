package stack

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
)

// These ports lie below those that the kernel hands out by itself.
const firstPort, portCount = 20000, 12000

// ports holds TCP ports for a replica, while it is down too. Each is claimed by
// binding the UDP port of the same number, which other test processes respect
// and the kernel frees when this one ends.
type ports struct {
	claims []net.PacketConn
}

// ClaimPort returns a free address on loopback, which no other test takes until release is called.
func ClaimPort() (address string, release func(), err error) {
	var p ports
	address, err = p.claim()
	return address, p.release, err
}

// claim returns a free address on loopback.
func (p *ports) claim() (string, error) {
	var config net.ListenConfig
	for range 1000 {
		address := net.JoinHostPort(loopback, strconv.Itoa(firstPort+rand.IntN(portCount)))
		claim, err := config.ListenPacket(context.Background(), "udp", address)
		if err != nil {
			continue
		}
		if listener, err := config.Listen(context.Background(), "tcp", address); err == nil {
			p.claims = append(p.claims, claim)
			return address, listener.Close()
		}
		_ = claim.Close()
	}
	return "", errors.New("found no free port on loopback")
}

func (p *ports) release() {
	for _, claim := range p.claims {
		_ = claim.Close()
	}
}
