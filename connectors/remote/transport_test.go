package remote

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sluice/db/fault"
)

// getThroughPipe reads a reply that arrives in pieces, a minute apart, and then stops coming.
func getThroughPipe(t *testing.T, pieces ...string) (string, error) {
	client := NewHTTPClient(func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			_, _ = http.ReadRequest(bufio.NewReader(far))
			for _, piece := range pieces {
				<-time.After(time.Minute)
				_, _ = io.WriteString(far, piece)
			}
		}()
		return near, nil
	})
	defer client.CloseIdleConnections()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://service.invalid/", nil)
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestOnlySilenceTimesOut(t *testing.T) {
	const header = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n"
	synctest.Test(t, func(t *testing.T) {
		if body, err := getThroughPipe(t, header, "a", "b", "c", "d", "e"); body != "abcde" || err != nil {
			t.Errorf("a slow body gave %q, %v", body, err)
		}
		if _, err := getThroughPipe(t, header, "a"); fault.KindOf(err) != fault.Temporary || !strings.Contains(err.Error(), "stalled") {
			t.Errorf("a stalled body gave %v", err)
		}
		if _, err := getThroughPipe(t); err == nil || !strings.Contains(err.Error(), "timeout awaiting response headers") {
			t.Errorf("no reply gave %v", err)
		}
	})
}
