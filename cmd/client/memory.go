package client

import (
	"context"
	"net"
	"net/http"
	"sync"
)

// InMemory returns a client of a handler in this process, and a function that
// stops serving it. It is real HTTP over pipes, so nothing differs from a server.
func InMemory(handler http.Handler, key string) (*Client, func() error) {
	pipes := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	var serving sync.WaitGroup
	server := &http.Server{Handler: handler, ConnState: func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			serving.Add(1)
		case http.StateClosed:
			serving.Done()
		}
	}}
	go func() { _ = server.Serve(pipes) }() // it returns when closed
	c := New("http://sluice", key)
	c.http.Transport = &http.Transport{DialContext: pipes.dial, ReadBufferSize: 256 << 10, WriteBufferSize: 256 << 10}
	return c, func() error {
		// A handler may have work left after its reply, such as the audit entry, and needs the stores for it.
		defer serving.Wait()
		return server.Close()
	}
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "memory", Net: "pipe"} }
