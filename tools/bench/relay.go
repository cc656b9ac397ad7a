package main

import (
	"net"
	"strings"
	"time"
)

const roundTrip = 20 * time.Millisecond

// startRelay starts a TCP relay to the API server that delays connections and data by roundTrip, and returns its URL.
func (l *fixture) startRelay() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				time.Sleep(roundTrip)
				far, err := net.Dial("tcp", strings.TrimPrefix(l.plane.Server, "https://"))
				if err != nil {
					_ = near.Close()
					return
				}
				go delay(far, near)
				delay(near, far)
			}()
		}
	}()
	return "https://" + listener.Addr().String()
}

// delay copies data and delivers each piece half a round trip late. Pieces overlap, so throughput is not limited.
func delay(to, from net.Conn) {
	type piece struct {
		due  time.Time
		data []byte
	}
	pieces := make(chan piece, 4096)
	go func() {
		defer close(pieces)
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if pieces <- (piece{time.Now().Add(roundTrip / 2), append([]byte(nil), buffer[:n]...)}); err != nil {
				return
			}
		}
	}()
	for p := range pieces {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // If the write fails, the copy in the other direction ends the connection.
	}
	_ = to.Close()
}
