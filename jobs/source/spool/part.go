package spool

import (
	"bufio"
	"errors"
	"os"
	"strings"
	"sync"
)

// buffers spares a run of many small files a new one for each.
var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

type part struct {
	// buffer is nil once the part has ended.
	buffer        *bufio.Writer
	file          *os.File
	section, name string
	spool         *Spool
}

func (p *part) Write(data []byte) (int, error) {
	if p.buffer == nil {
		return 0, os.ErrClosed
	}
	return p.buffer.Write(data)
}

func (p *part) end() {
	buffers.Put(p.buffer)
	p.buffer = nil
}

func (p *part) Close() error {
	if p.buffer == nil {
		return os.ErrClosed
	}
	if err := p.buffer.Flush(); err != nil {
		return err
	}
	info, err := p.file.Stat()
	if err = errors.Join(err, p.file.Close()); err != nil {
		return err
	}
	p.end()
	p.spool.mu.Lock()
	defer p.spool.mu.Unlock()
	p.spool.manifest.Parts = append(p.spool.manifest.Parts, storedPart{File: strings.Clone(info.Name()), Name: p.name, Size: info.Size(), Section: p.section})
	return nil
}

func (p *part) Discard() {
	if p.buffer != nil {
		p.end()
		_ = p.file.Close()
		_ = os.Remove(p.file.Name()) // whatever stays goes with the folder
	}
}
