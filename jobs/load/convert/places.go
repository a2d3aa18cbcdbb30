package convert

// places notices two texts that are one number, such as 17.1 and 17.10. They
// may be versions, and a guess must not make them one value.
//
// Nearly every column writes all numbers that need so many decimal places with
// the same number of them. Only the numbers that depart from that are kept.
type places struct {
	// usual has, for each number of places needed, one more than the number that were written first.
	usual [longDigits + 1]uint8
	// unusual has the places that each other number was written with.
	unusual map[float64]uint8
	// grew says that a number was added, with which earlier ones have not been compared.
	grew bool
}

// maxUnusual bounds the memory. A column with more is taken to have a clash.
const maxUnusual = 1 << 18

// isUsual reports whether a number is sure to teach nothing.
func (p *places) isUsual(written, needed int) bool {
	return p.unusual == nil && int(p.usual[needed]) == written+1
}

// clashes takes in a number, and reports whether it was also written in another way.
func (p *places) clashes(n float64, written, needed int) bool {
	if n == 0 || written > longDigits {
		return false
	}
	if p.usual[needed] == 0 {
		p.usual[needed] = uint8(written + 1)
	}
	if earlier, seen := p.unusual[n]; seen {
		return int(earlier) != written
	}
	if int(p.usual[needed]) != written+1 {
		if p.unusual == nil {
			p.unusual = map[float64]uint8{}
		}
		p.unusual[n], p.grew = uint8(written), true
	}
	return len(p.unusual) > maxUnusual
}

// placesNeeded returns how many of a number's decimal places are left without the last zeros.
func placesNeeded(text []byte, written int) int {
	needed := written
	for needed > 0 && text[len(text)-1-(written-needed)] == '0' {
		needed--
	}
	return needed
}
