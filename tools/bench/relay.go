package main

import (
	"net"
	"strings"
	"time"
)

const roundTrip = 20 * time.Millisecond

// startRelay returns the address of a TCP relay that adds a round trip, also to connecting.
func (l *lab) startRelay() string {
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

// delay holds each piece back for half a round trip, without limiting how many are under way.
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
		_, _ = to.Write(p.data) // The reader's side ends too.
	}
	_ = to.Close()
}
