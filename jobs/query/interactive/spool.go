package interactive

import (
	"os"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"sluice/db/fault"
)

const (
	// pageBytes is the size at which a page is full.
	pageBytes = 512 << 10
	// maxSpooled bounds all spools together.
	maxSpooled = 10 << 30
)

// spool keeps a result's full pages in a file, and the last in memory. So a small result needs no file.
type spool struct {
	folder string
	total  *atomic.Int64

	file *os.File
	// ends has the offset after each page of the file.
	ends []int64
	last []byte
}

func (s *spool) fullPages() int { return len(s.ends) }

func (s *spool) start(page int) int64 {
	if page == 0 {
		return 0
	}
	return s.ends[page-1]
}

// add appends whole rows.
func (s *spool) add(rows []byte) (err error) {
	s.last = append(s.last, rows...)
	if len(s.last) < pageBytes {
		return nil
	}
	if s.file == nil {
		s.file, err = os.CreateTemp(s.folder, "pages")
		if err != nil {
			return err
		}
	}
	size := int64(len(s.last))
	s.ends = append(s.ends, s.start(len(s.ends))+size)
	if s.total.Add(size) > maxSpooled {
		return fault.New(fault.TooLarge, "the results that wait to be fetched are larger than %s; select fewer rows or columns", humanize.IBytes(maxSpooled))
	}
	_, err = s.file.Write(s.last)
	s.last = s.last[:0]
	return err
}

// page may be asked for the last page only once no more rows come.
func (s *spool) page(number int) ([]byte, error) {
	if number == len(s.ends) {
		return s.last, nil
	}
	rows := make([]byte, s.ends[number]-s.start(number))
	_, err := s.file.ReadAt(rows, s.start(number))
	return rows, err
}

func (s *spool) close() {
	s.total.Add(-s.start(len(s.ends)))
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name()) // else it goes at the next start
	}
	s.file, s.ends, s.last = nil, nil, nil
}
