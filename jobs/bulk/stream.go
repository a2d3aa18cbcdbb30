package bulk

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"

	"sluice/connectors/format"
	"sluice/db/record"
	"sluice/jobs/load"
	"sluice/jobs/load/part"
	"sluice/jobs/source/spool"
	"sluice/jobs/team/access"
)

// The limits of one streaming import, as sent and once decompressed.
const (
	maxChunkBytes      = 128 << 20
	maxPlainChunkBytes = 256 << 20
)

// Chunk is one streaming import.
type Chunk struct {
	Database, Table string
	// UniqueID, if set, makes the table take the chunk once.
	UniqueID string
	Body
}

// Receipt is what became of a chunk.
type Receipt struct {
	// MD5 is that of the bytes that were sent, in hex.
	MD5    string
	Counts record.Counts
	// RejectsJobID is the job that keeps the invalid rows, if there are any.
	RejectsJobID int64
}

// Stream appends a chunk's valid records to a table that exists, as a commit without a job.
func (s *Service) Stream(ctx context.Context, actor access.Actor, chunk Chunk) (receipt Receipt, err error) {
	if err := actor.May(access.Write, access.Database(chunk.Database)); err != nil {
		return receipt, err
	}
	id := cmp.Or(chunk.UniqueID, rand.Text())
	if err := checkName("unique_id", id); err != nil {
		return receipt, err
	}
	temporary, err := os.CreateTemp(s.Dir.Temp(), "chunk")
	if err != nil {
		return receipt, notStored(err)
	}
	defer os.Remove(temporary.Name())
	defer temporary.Close()
	// The body is read first, since a client that is still sending may not hear a 404.
	hash := md5.New()
	chunk.Reader = io.TeeReader(chunk.Reader, hash)
	size, err := chunk.saveTo(temporary, maxChunkBytes)
	if err != nil {
		return receipt, err
	}
	receipt.MD5 = hex.EncodeToString(hash.Sum(nil))
	table, err := s.table(ctx, chunk.Database, chunk.Table)
	if err != nil {
		return receipt, err
	}
	file := spool.LocalFile(temporary.Name(), "chunk "+id, size)
	file.MaxPlain = maxPlainChunkBytes
	if err := part.CheckEnvelope(file); err != nil || isEmpty(io.NewSectionReader(temporary, 0, size)) {
		return receipt, err
	}

	r := request([]format.File{file}, chunk.Table, fmt.Sprintf("stream %d %s", table.ID, id), false)
	r.Start = s.Clock.Now()
	aside := &streamRejects{ctx: context.WithoutCancel(ctx), service: s, owner: actor.Principal, chunk: chunk}
	defer aside.release()
	entry, err := s.Loader.Commit(ctx, load.Place{Database: chunk.Database, TableID: table.ID}, r, aside)
	if err != nil && !load.StoppedBy(err, load.AllInvalid) {
		return receipt, errors.Join(err, aside.Restart())
	}
	aside.count()
	if err != nil {
		return receipt, fmt.Errorf("%w. Job %d keeps them", err, aside.job.ID)
	}
	receipt.Counts, receipt.RejectsJobID = entry.Counts, aside.job.ID
	return receipt, nil
}

// isEmpty leaves damage for the load to find.
func isEmpty(stored io.Reader) bool {
	plain, err := gzip.NewReader(stored)
	if err == nil {
		_, err = io.ReadFull(plain, make([]byte, 1))
	}
	return errors.Is(err, io.EOF)
}
