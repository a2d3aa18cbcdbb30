package load

import (
	"fmt"
	"strings"
	"testing"

	"sluice/db/storage/naming"
)

func TestLongNamesAreShortenedAndKeepTheirColumns(t *testing.T) {
	s, question := newShop(t), strings.Repeat("é", 300)
	s.load(Request{}, fmt.Sprintf("id,%s one\n1,a", question))
	s.load(Request{}, fmt.Sprintf("id,%s two\n2,b", question))
	s.load(Request{}, fmt.Sprintf("%s two,%[1]s one,id\nd,c,3", question))
	s.says(s.show(), "; 1 a ∅; 2 ∅ b; 3 c d")
	for _, column := range s.grid().Columns {
		s.ok(naming.CheckColumn(column.Name))
	}
}
