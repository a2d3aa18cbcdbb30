package parquetfile

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// padding is how far writers may round a page's last run up.
const padding = 1 << 16

const oldDictionary = format.PlainDictionary //nolint:staticcheck // files still have it

var errLongRun = errors.New("a page has more values than it declares")

// runs walks the counts within a page, each of which the library would allocate unseen.
type runs struct {
	rest []byte
	most uint64
	err  error
}

// checkRuns fails if a plain page holds more values than it declares. It returns the
// size of the page's text, for the encodings in which that can pass the page's own.
func checkRuns(page format.PageHeader, leaf parquet.LeafColumn, body []byte) (text int64, err error) {
	r := runs{rest: body}
	var encoding format.Encoding
	switch first, second := page.DataPageHeader.V, page.DataPageHeaderV2.V; page.Type {
	case format.DataPage:
		r.most, encoding = uint64(first.NumValues)+padding, first.Encoding
		r.levels(first.RepetitionLevelEncoding, leaf.MaxRepetitionLevel)
		r.levels(first.DefinitionLevelEncoding, leaf.MaxDefinitionLevel)
	case format.DataPageV2:
		r.most, encoding = uint64(second.NumValues)+padding, second.Encoding
		r.hybrid(r.take(uint64(second.RepetitionLevelsByteLength)), bits.Len(uint(leaf.MaxRepetitionLevel)))
		r.hybrid(r.take(uint64(second.DefinitionLevelsByteLength)), bits.Len(uint(leaf.MaxDefinitionLevel)))
	default:
		if encoding := page.DictionaryPageHeader.V.Encoding; encoding != format.Plain && encoding != oldDictionary {
			return 0, errors.New("a dictionary is not plain")
		}
	}
	if len(r.rest) == 0 {
		return 0, r.err
	}
	switch encoding {
	case oldDictionary, format.RLEDictionary:
		r.hybrid(r.rest[1:], int(r.rest[0]))
	case format.RLE:
		if leaf.Node.Type().Kind() != parquet.Boolean {
			return 0, errors.New("only booleans may be stored as runs")
		}
		r.hybrid(r.prefixed(), 1)
	case format.DeltaBinaryPacked:
		r.deltas()
	case format.DeltaLengthByteArray:
		text = r.lengths()
	case format.DeltaByteArray:
		text = r.lengths() + r.lengths()
	}
	return text, r.err
}

func (r *runs) take(n uint64) []byte {
	taken := r.rest[:min(n, uint64(len(r.rest)))]
	r.rest = r.rest[len(taken):]
	return taken
}

// prefixed takes a part that starts with its length.
func (r *runs) prefixed() []byte {
	if length := r.take(4); len(length) == 4 {
		return r.take(uint64(binary.LittleEndian.Uint32(length)))
	}
	return nil
}

func (r *runs) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		size = len(r.rest) // the library reports it
	}
	r.rest = r.rest[size:]
	return n
}

func (r *runs) levels(encoding format.Encoding, most int) {
	if most == 0 {
		return
	}
	levels := r.prefixed()
	if encoding == format.RLE {
		r.hybrid(levels, bits.Len(uint(most)))
	}
}

// hybrid walks runs of one repeated value and of groups of eight packed values.
func (r *runs) hybrid(data []byte, width int) {
	in, values := runs{rest: data}, uint64(0)
	for len(in.rest) > 0 && values <= r.most {
		header := in.number()
		switch count := min(header>>1, r.most+1); {
		case header&1 == 1:
			values += 8 * count
			in.take(count * uint64(width))
		case count > 0:
			values += count
			in.take(uint64(width+7) / 8)
		}
	}
	if values > r.most {
		r.err = errLongRun
	}
}

// deltas passes one list of packed differences, and returns it.
func (r *runs) deltas() []byte {
	start := r.rest
	block, miniblocks, values, _ := r.number(), r.number(), r.number(), r.number()
	if values > r.most {
		r.err = errLongRun
		return nil
	}
	for seen := uint64(1); seen < values && len(r.rest) > 0; {
		r.number()
		for _, width := range r.take(miniblocks) {
			if seen < values {
				r.take(block / miniblocks * uint64(width) / 8)
				seen += block / miniblocks
			}
		}
	}
	return start[:len(start)-len(r.rest)]
}

// lengths adds up one list of them.
func (r *runs) lengths() (sum int64) {
	list := r.deltas()
	if r.err != nil {
		return 0
	}
	var lengths []int32
	lengths, r.err = parquet.DeltaBinaryPacked.DecodeInt32(nil, list)
	for _, length := range lengths {
		sum += int64(uint32(length))
	}
	return sum
}
