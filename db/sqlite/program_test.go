package sqlite

import (
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"testing"

	lib "modernc.org/sqlite/lib"

	"sluice/db/record"
)

// When this fails, compare program.go with vdbeUnbind, bindText and the OP_OpenWrite
// and OP_Variable cases in the new version's source, and then change the versions here.
func TestProgramWasCheckedAgainstThisLibrary(t *testing.T) {
	const module, version = "v1.63.0", "3.54.1"
	modules, err := os.ReadFile("../../go.mod")
	check(t, err)
	required := regexp.MustCompile(`modernc\.org/sqlite (\S+)`).FindSubmatch(modules)
	if string(required[1]) != module || lib.SQLITE_VERSION != version {
		t.Fatalf("the library is %s with SQLite %s, but program.go was checked against %s with %s", required[1], lib.SQLITE_VERSION, module, version)
	}
}

func randomCell(random *rand.Rand, batch *record.Batch) record.Cell {
	integers := []int64{0, 1, -1, math.MinInt64, math.MaxInt64, 1<<53 + 1, int64(random.Uint64()) >> random.IntN(64)}
	floats := []float64{0, math.Copysign(0, -1), 2, math.NaN(), math.Inf(1), math.Inf(-1), 1e300, math.Float64frombits(random.Uint64())}
	switch random.IntN(6) {
	case 0:
		return record.Cell{}
	case 1:
		return record.BoolCell(random.IntN(2) == 0)
	case 2:
		return record.IntCell(integers[random.IntN(len(integers))])
	case 3:
		return record.FloatCell(floats[random.IntN(len(floats))])
	}
	// Text that looks like a number is converted by a numeric column, which must not read past its end.
	pieces := []string{"1", "0", ".5", "e3", "-", " ", "a", "日本", "\x00", "\xff", "'"}
	var text []byte
	for range random.IntN(4) {
		text = append(text, pieces[random.IntN(len(pieces))]...)
	}
	return batch.Store(record.Text, text)
}

func bindThroughAPI(t *testing.T, s *Stmt, i int32, batch *record.Batch, cell record.Cell) {
	switch cell.Kind {
	case record.Null:
		check(t, s.bind(i, nil))
	case record.Int, record.Bool:
		check(t, s.bind(i, cell.Int()))
	case record.Float:
		check(t, s.conn.check(lib.Xsqlite3_bind_double(s.conn.tls, s.handle, i, cell.Float())))
	default:
		check(t, s.bind(i, string(batch.Bytes(cell))))
	}
}

func TestParametersAreStoredAsIfBound(t *testing.T) {
	const declared = "(i INTEGER, r REAL, t TEXT, n)"
	columns := []string{"i", "r", "t", "n"}
	c := open(t, "CREATE TABLE direct "+declared+"; CREATE TABLE bound "+declared)
	inserter := c.NewInserter("direct", columns)
	defer inserter.Close()
	insert, err := c.Prepare("INSERT INTO bound VALUES (?, ?, ?, ?)")
	check(t, err)
	defer insert.Close()

	random := rand.New(rand.NewPCG(1, 2))
	var total int64
	for range 50 {
		batch := &record.Batch{Vectors: make([]record.Vector, len(columns)), Lines: make([]int64, random.IntN(200))}
		for range batch.Len() {
			for i := range batch.Vectors {
				cell := randomCell(random, batch)
				batch.Vectors[i].Cells = append(batch.Vectors[i].Cells, cell)
				bindThroughAPI(t, insert, int32(i+1), batch, cell)
			}
			_, err := insert.Step()
			check(t, err)
		}
		write(t, inserter, batch)
		total += int64(batch.Len())
	}
	for _, column := range columns {
		expect(t, c, "SELECT count(*) FROM direct d JOIN bound b ON d._rowid_ = b._rowid_ AND "+
			"d."+column+" IS b."+column+" AND typeof(d."+column+") = typeof(b."+column+")", total)
	}
}
