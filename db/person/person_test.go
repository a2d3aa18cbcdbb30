package person

import (
	"testing"

	"sluice/db/record"
)

func matcherOf(identifier string) *Matcher {
	return NewList([]Rule{Key("k").Rule(Parse(identifier), Treatment{})}).All()
}

func TestOnlyWholeValuesMatch(t *testing.T) {
	for _, c := range []struct {
		identifier, column, cell string
		matches                  bool
	}{
		{"Ann@x.org ", "any", "  ANN@X.org", true},
		{"ann@x.org", "any", "joann@x.org", false},
		{"ann@x.org", "any", "write to ann@x.org", false},
		{"ann@x.org", "any", `{"to":[{"mail":"Ann\u0040x.org"}]}`, true},
		{"ann@x.org", "any", `{"body":"{\"mail\":\"ann@x.org\"}"}`, true},
		{"ann@x.org", "any", `{"cut":"ann@x.org\`, false},
		{"Ann Marked", "any", "ann marked", false},
		{"order_id=7", "order_id", "7.0", true},
		{"order_id=1234", "order_id", "1,234", true},
		{"order_id=7", "order_id", "70", false},
		{"order_id=7", "quantity", "7", false},
		{"order_id=7", "any", `{"quantity":7,"orderId":8}`, false},
		{"order_id=7", "any", `{"quantity":8,"orderId": 7}`, true},
		{"orders.id=7", "items", `[{"id":7}]`, false},
		{"ⱥⱥⱥⱥⱥⱥ@x", "any", "ȺȺȺȺȺȺ@x", true},
		{"id=7", "any", `{"id":7}`, true},
		{"=YWJjZA==", "any", "YWJjZA==", true},
	} {
		batch := record.Batch{Lines: []int64{1}}
		batch.Vectors = []record.Vector{{Cells: []record.Cell{batch.Store(record.Bare, []byte(c.cell))}}}
		if hits := matcherOf(c.identifier).Rows(&batch, [][]string{{c.column}}); (len(hits) == 1) != c.matches {
			t.Errorf("%s in %s = %s: got %v", c.identifier, c.column, c.cell, hits)
		}
	}
}

func TestRedact(t *testing.T) {
	for _, c := range [][3]string{
		{"order_id=7", "SELECT revenue*0.7 FROM t WHERE n = 7 LIMIT 7", "SELECT revenue*0.7 FROM t WHERE n = 7 LIMIT 7"},
		{"order_id=7", "WHERE o.order_id = 7 OR order_id IN (77, '7')", "WHERE o.order_id = [erased] OR order_id IN (77, '[erased]')"},
		{"ann@x.org", "'%ANN@x.org%', 'jo.ann@x.org', 'ann@x.org.uk', ann@x.org.", "'%[erased]%', 'jo.ann@x.org', 'ann@x.org.uk', [erased]."},
		{"ann@x.org", `a\nann\u0040x.org?to=ann%40x.org`, `a\n[erased]?to=[erased]`},
		{"O'Brien", `= 'Mr O''Brien'`, `= 'Mr [erased]'`},
		{"ann@example.org", "WHERE email = 'ann@exam…", "WHERE email = '[erased]…"},
		{"a.long.address.that.is.cut.short@example.org", `email "A.long.address.that.is.cut.short@ex, id 8`, `email "[erased], id 8`},
		{"a.long.address.that.is.cut.short@example.org", "a.long.address.that.is.cut.short@other.org", "a.long.address.that.is.cut.short@other.org"},
		{"a.long.address.that.is.cut.short@example.org", "a.long.address.that.is.cut.short.2@example.org", "a.long.address.that.is.cut.short.2@example.org"},
		{"erased", "'erased' [erased]", "'[erased]' [erased]"},
		{"id=7", `{"id":7,"sql":"WHERE id=7"}`, `{"id":7,"sql":"WHERE id=[erased]"}`},
		{"id=7", `{"sql":"WHERE\nid\n= 7"}`, `{"sql":"WHERE\nid\n= [erased]"}`},
	} {
		if got := matcherOf(c[0]).Redact(c[1]); got != c[2] {
			t.Errorf("%s from %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestAShortOrNumericIdentifierMustNameItsColumn(t *testing.T) {
	for text, refused := range map[string]bool{"7": true, "ann": true, "5550100123": true, "id=": true, "id=7": false, "ann@x.org": false} {
		if err := Parse(text).Check(); (err != nil) != refused {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
