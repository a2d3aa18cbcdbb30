//go:build linux

package faults

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// largeTable is far more than a pipe's or a socket's buffers hold.
func largeTable() (csv string, rows int) {
	rows = 6000
	var text strings.Builder
	text.WriteString("id,note\n")
	for id := range rows {
		fmt.Fprintf(&text, "%d,%s\n", id, strings.Repeat("x", 4000))
	}
	return text.String(), rows
}

func TestACommandRunsWhileAnothersOutputIsUnread(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	csv, rows := largeTable()
	s.run("load", s.write("large.csv", csv), "db.it")
	query := s.command(t.Context(), "query", "-d", "db", "-w", "-f", "csv", "SELECT id, note FROM it ORDER BY id")
	pipe, err := query.StdoutPipe()
	must(t, err)
	must(t, query.Start())
	lines := bufio.NewScanner(pipe)
	read := 0
	for ; lines.Scan(); read++ {
		if !strings.HasPrefix(lines.Text(), fmt.Sprint(read, ",x")) {
			t.Fatalf("line %d is %.20q", read, lines.Text())
		}
		if read == 0 {
			s.run("table:show", "db", "it")
		}
	}
	must(t, query.Wait())
	if read != rows {
		t.Errorf("read %d rows of %d", read, rows)
	}
}

func TestAStalledDownloadIsCutOff(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"delete": {"db:delete", "db", "-f"},
		"erase":  {"table:erase", "db", "it", "--where", "id=7", "-f"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			csv, _ := largeTable()
			s.run("load", s.write("large.csv", csv), "db.it")
			s.start()
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url+"/api/databases/db/it/export", nil)
			must(t, err)
			request.Header.Set("Authorization", "TD1 "+s.key)
			stalled, err := http.DefaultClient.Do(request)
			must(t, err)
			defer stalled.Body.Close()

			s.run(args...)
			if _, err := io.Copy(io.Discard, stalled.Body); err == nil {
				t.Error("the download that was cut off ended as a whole one does")
			}
		})
	}
}
