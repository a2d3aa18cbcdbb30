package fake

import (
	"bufio"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const linkLife = 20 * time.Minute

// file writes its content when it is downloaded, so an export takes no memory.
type file func(w io.Writer) error

type link struct {
	file    file
	expires time.Time
}

func (s *Service) split(r request) (files []file) {
	if s.Files != nil {
		for _, content := range s.Files {
			files = append(files, func(w io.Writer) error {
				_, err := io.WriteString(w, content)
				return err
			})
		}
		return files
	}
	if s.IgnoreOrchestrations {
		r.Orchestrations = nil
	}
	selected, asLines := s.data.selection(r), s.Lines
	for first := 0; first < selected.count; first += s.PerFile {
		end := min(first+s.PerFile, selected.count)
		files = append(files, func(w io.Writer) error { return selected.write(w, first, end, asLines) })
	}
	return files
}

func (rows selection) write(w io.Writer, first, end int, asLines bool) error {
	open, between, closing := "[", ",", "]"
	if asLines {
		open, between, closing = "", "", ""
	}
	out := bufio.NewWriterSize(w, 64<<10)
	_, _ = out.WriteString(open) // Flush reports any error
	encoder, separator := json.NewEncoder(out), ""
	for i := first; i < end; i++ {
		if record := rows.at(i); record != nil {
			_, _ = out.WriteString(separator)
			if err := encoder.Encode(record); err != nil {
				return err
			}
			separator = between
		}
	}
	_, _ = out.WriteString(closing)
	return out.Flush()
}

func (s *Service) download(w http.ResponseWriter, r *http.Request) {
	id, number, _ := strings.Cut(r.FormValue("id"), "-")
	found := s.find(w, id)
	if found == nil {
		return
	}
	part, _ := strconv.Atoi(number) // 0 is refused below
	if s.status(found) != "SUCCESS" || part < 1 || part > len(found.files) {
		refuse(w, http.StatusNotFound, "NOT_FOUND", "No such file")
		return
	}
	signature := rand.Text()
	s.links[signature] = link{file: found.files[part-1], expires: s.now().Add(linkLife)}
	w.Header().Set("Location", s.Store+"/store?signature="+signature)
	w.WriteHeader(http.StatusTemporaryRedirect)
}

func (s *Service) serveFile(w http.ResponseWriter, r *http.Request) {
	signature := r.FormValue("signature")
	s.mu.Lock()
	signed := s.links[signature]
	s.mu.Unlock()
	switch {
	case s.Store != "" && r.Header.Get("Authorization")+r.Header.Get("X-Batch-Project") != "":
		http.Error(w, "<Error><Code>InvalidArgument</Code></Error>", http.StatusBadRequest)
		return
	case !s.now().Before(signed.expires):
		http.Error(w, "<Error><Code>AccessDenied</Code><SignatureProvided>"+signature+"</SignatureProvided></Error>", http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	var out io.Writer = w
	if s.Gzip {
		packed := gzip.NewWriter(w)
		defer packed.Close()
		out = packed
	}
	if signed.file(out) != nil {
		panic(http.ErrAbortHandler) // so that the client sees a broken transfer
	}
}
