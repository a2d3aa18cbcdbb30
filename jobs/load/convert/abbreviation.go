package convert

import (
	"regexp"
	"time"
)

// abbreviations has the offset, in minutes, of each zone abbreviation that is
// known for one. CST, CDT, IST, BST and AST each have several.
var abbreviations = map[string]int{
	"HST": -600, "AKST": -540, "AKDT": -480, "PST": -480, "PDT": -420, "MST": -420, "MDT": -360, "EST": -300, "EDT": -240,
	"ADT": -180, "NST": -210, "NDT": -150, "BRT": -180, "ART": -180,
	"WET": 0, "WEST": 60, "CET": 60, "CEST": 120, "MEZ": 60, "MESZ": 120, "EET": 120, "EEST": 180, "MSK": 180,
	"WAT": 60, "CAT": 120, "SAST": 120, "EAT": 180, "IDT": 180, "PKT": 300, "ICT": 420, "WIB": 420,
	"SGT": 480, "HKT": 480, "PHT": 480, "JST": 540, "KST": 540,
	"AWST": 480, "ACST": 570, "ACDT": 630, "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780,
}

// abbreviation takes a zone's letters, if they come next. The input's own zone says first what they mean.
func (s *scanner) abbreviation(m *moment, input *zone) bool {
	s.spaces()
	name := s.letters()
	if len(name) == 0 {
		return true
	}
	if m.zoned {
		// The offset has been given too, as Go prints it.
		return abbreviationPattern.Match(name)
	}
	offset, known := input.offsetNamed(name, m.wall)
	m.offset, m.zoned = offset, true
	return known
}

// offsetNamed returns what an abbreviation means to people in this zone, around a time.
func (z *zone) offsetNamed(name []byte, wall int64) (offset int32, known bool) {
	const halfAYear = 182 * secondsADay
	for _, around := range [...]int64{wall, wall + halfAYear, wall + halfAYear/2, wall - halfAYear/2} {
		if z.utc {
			break
		}
		if own, seconds := time.Unix(around, 0).In(z.location).Zone(); own == string(name) {
			return int32(seconds), true
		}
	}
	minutes, known := abbreviations[string(name)]
	return int32(minutes * 60), known
}

var abbreviationPattern = regexp.MustCompile(`\b[A-Z]{3,4}\b`)

// withOffsets writes the abbreviations in a text as offsets, for a pattern to read.
func withOffsets(text string) string {
	return abbreviationPattern.ReplaceAllStringFunc(text, func(name string) string {
		if name == "UTC" || name == "GMT" {
			return "Z"
		}
		if minutes, known := abbreviations[name]; known {
			return time.Time{}.In(time.FixedZone("", minutes*60)).Format("-0700")
		}
		return name
	})
}
