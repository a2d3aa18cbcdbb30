package tableset

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"sluice/db/storage/naming"
)

// longestName leaves room for a suffix within the limit of a table's name.
const longestName = 110

var (
	accents   = regexp.MustCompile(`\p{Mn}+`)
	notInName = regexp.MustCompile(`[^a-z0-9_]+`)
)

// respell makes a table's name of another system's name for it.
func respell(name string) string {
	if naming.Check("table", name) == nil {
		return name
	}
	plain := accents.ReplaceAllString(norm.NFD.String(strings.ToLower(name)), "")
	spelled := strings.Trim(notInName.ReplaceAllString(plain, "_"), "_")
	spelled = spelled[:min(len(spelled), longestName)]
	// Names in another script would all come out alike, so they get a sum that tells them apart.
	lostLetters := strings.ContainsFunc(plain, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) })
	if spelled == "" || lostLetters {
		spelled = strings.TrimPrefix(fmt.Sprintf("%s_table_%08x", spelled, crc32.ChecksumIEEE([]byte(name))), "_")
	}
	if naming.Internal(spelled) {
		return "my_" + spelled
	}
	return spelled
}

// nameTables gives each chosen table its name in Sluice. A name that a person
// gave comes first, then one that the table has had, then one that needs no respelling.
func nameTables(members []*Member) {
	taken := map[string]bool{}
	give := func(choose func(*Member) string) {
		for _, m := range members {
			if name := choose(m); m.Into == "" && name != "" && !taken[name] {
				m.Into, taken[name] = name, true
			}
		}
	}
	give(func(m *Member) string {
		// If the name is not newly given, the table may have been renamed since.
		if m.Override.Table == m.Known.GivenName {
			return ""
		}
		return m.Override.Table
	})
	give(func(m *Member) string {
		if m.Override.Table != m.Known.GivenName {
			return ""
		}
		return m.Known.Table
	})
	for _, spellsAlike := range []bool{true, false} {
		give(func(m *Member) string {
			if m.State != Chosen || spellsAlike && respell(m.Name) != m.Name {
				return ""
			}
			return respell(m.Name)
		})
	}
	give(func(m *Member) string {
		if m.State != Chosen {
			return ""
		}
		base := respell(m.Name)
		for n := 2; ; n++ {
			if name := fmt.Sprintf("%.*s_%d", longestName, base, n); !taken[name] {
				return name
			}
		}
	})
}
