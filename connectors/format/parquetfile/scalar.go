package parquetfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"sluice/connectors/format/object"
	"sluice/db/record"
)

const secondsInDay = 24 * 60 * 60

func logicalType(column *parquet.Column) format.LogicalTypeValue {
	if logical := column.Type().LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func scalar(b *record.Batch, column *parquet.Column, value parquet.Value) record.Cell {
	if value.IsNull() {
		return record.Cell{}
	}
	switch logical := logicalType(column).(type) {
	case *format.DateType:
		return object.Time(b, time.Unix(integer(value)*secondsInDay, 0), time.DateOnly)
	case *format.TimeType:
		return object.Time(b, instant(integer(value), logical.Unit), "15:04:05.999999999")
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return object.Time(b, instant(value.Int64(), logical.Unit), time.RFC3339Nano)
		}
		return object.Time(b, instant(value.Int64(), logical.Unit), object.LocalTime)
	case *format.DecimalType:
		return b.Store(record.Digits, decimal(value, int(logical.Scale)))
	case *format.UUIDType:
		return b.Store(record.Text, []byte(uuid.UUID(value.ByteArray()).String()))
	case *format.JsonType:
		var compact bytes.Buffer
		if json.Compact(&compact, value.ByteArray()) == nil && strings.IndexByte("{[", compact.Bytes()[0]) >= 0 {
			return b.Store(record.Nested, compact.Bytes())
		}
	case *format.IntType:
		if !logical.IsSigned && value.Kind() == parquet.Int32 {
			return record.IntCell(int64(value.Uint32()))
		} else if !logical.IsSigned {
			return object.Uint(b, value.Uint64())
		}
	}
	switch value.Kind() {
	case parquet.Boolean:
		return record.BoolCell(value.Boolean())
	case parquet.Int32, parquet.Int64:
		return record.IntCell(integer(value))
	case parquet.Int96:
		// The older timestamp: nanoseconds within a Julian day.
		const julianDayOf1970 = 2440588
		words := value.Int96()
		return object.Time(b, time.Unix((int64(words[2])-julianDayOf1970)*secondsInDay, int64(words[1])<<32|int64(words[0])), time.RFC3339Nano)
	case parquet.Float:
		return object.Float32(value.Float())
	case parquet.Double:
		return record.FloatCell(value.Double())
	}
	return object.Binary(b, value.ByteArray())
}

func integer(value parquet.Value) int64 {
	if value.Kind() == parquet.Int32 {
		return int64(value.Int32())
	}
	return value.Int64()
}

func instant(n int64, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(n)
	case *format.MicroSeconds:
		return time.UnixMicro(n)
	}
	return time.Unix(0, n)
}

// decimal spells an integer, or big-endian two's complement bytes, with scale digits after the point.
func decimal(value parquet.Value, scale int) []byte {
	n := big.NewInt(integer(value))
	if kind := value.Kind(); kind != parquet.Int32 && kind != parquet.Int64 {
		data := value.ByteArray()
		n.SetBytes(data)
		if len(data) > 0 && data[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
	}
	if scale < 0 || scale > 100 {
		return fmt.Appendf(nil, "%de%d", n, -scale)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return []byte(new(big.Rat).SetFrac(n, unit).FloatString(scale))
}
