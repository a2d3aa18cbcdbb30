package text

import (
	"encoding/binary"
	"math/bits"
)

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// Stops finds two chosen bytes and any control character, eight bytes at a time.
// On the short runs between delimiters that beats a call to package bytes.
type Stops struct{ a, b uint64 }

func NewStops(a, b byte) Stops { return Stops{ones * uint64(a), ones * uint64(b)} }

// Next returns the index of the first stop at or after i, or len(in).
func (s Stops) Next(in []byte, i int) int {
	for ; i+8 <= len(in); i += 8 {
		word := binary.LittleEndian.Uint64(in[i:])
		a, b := word^s.a, word^s.b
		if found := ((a-ones)&^a | (b-ones)&^b | (word-ones*' ')&^word) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(in) && in[i] >= ' ' && in[i] != byte(s.a) && in[i] != byte(s.b) {
		i++
	}
	return i
}
