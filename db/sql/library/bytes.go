package library

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/google/uuid"

	"sluice/db/sql/types"
)

func (a Args) bytes(i int) []byte { return []byte(a.Values[i].(types.Bytes)) }

func digest(h hash.Hash, data []byte) Value {
	h.Write(data)
	return types.Bytes(h.Sum(nil))
}

func hashing(name string, start func() hash.Hash) *Function {
	return &Function{
		Signature: name + "(varbinary) varbinary", Help: "The " + strings.ToUpper(name) + " hash.",
		Eval: func(a Args) Value { return digest(start(), a.bytes(0)) },
	}
}

func encoding(name string, encode func([]byte) string, decode func(string) ([]byte, error)) []*Function {
	return []*Function{
		{Signature: "to_" + name + "(varbinary) varchar", Help: "Bytes as " + name + " text.", Eval: func(a Args) Value { return encode(a.bytes(0)) }},
		{Signature: "from_" + name + "(varchar) varbinary", Help: "The bytes of " + name + " text.", Eval: func(a Args) Value {
			data, err := decode(a.Text(0))
			if err != nil {
				types.Fail("%.40q is not %s text", a.Text(0), name)
			}
			return types.Bytes(data)
		}},
	}
}

func base64Encoding(name string, alphabet *base64.Encoding) []*Function {
	return encoding(name, alphabet.EncodeToString, func(text string) ([]byte, error) {
		return alphabet.WithPadding(base64.NoPadding).DecodeString(strings.TrimRight(text, "="))
	})
}

func byteFunctions() []*Function {
	all := []*Function{
		{Signature: "to_utf8(varchar) varbinary", Help: "The bytes of text. A hash of text is `to_hex(md5(to_utf8(x)))`.",
			Eval: func(a Args) Value { return types.Bytes(a.Text(0)) }},
		{Signature: "from_utf8(varbinary) varchar", Help: "Bytes as text.", Eval: func(a Args) Value { return string([]rune(string(a.bytes(0)))) }},
		hashing("md5", md5.New),
		hashing("sha1", sha1.New),
		hashing("sha256", sha256.New),
		hashing("sha512", sha512.New),
		hashing("xxhash64", func() hash.Hash { return xxhash.New() }),
		{Signature: "hmac_sha256(varbinary, key varbinary) varbinary", Help: "The SHA256 hash under a key.",
			Eval: func(a Args) Value {
				if len(a.bytes(1)) == 0 {
					types.Refuse("the key is empty")
				}
				return digest(hmac.New(sha256.New, a.bytes(1)), a.bytes(0))
			}},
		{Signature: "crc32(varbinary) bigint", Help: "The CRC-32 checksum.", Eval: func(a Args) Value { return int64(crc32.ChecksumIEEE(a.bytes(0))) }},
		{Signature: "from_big_endian_64(varbinary) bigint", Help: "Eight bytes as a number.", Eval: func(a Args) Value {
			if len(a.bytes(0)) != 8 {
				types.Fail("from_big_endian_64 takes 8 bytes")
			}
			return int64(binary.BigEndian.Uint64(a.bytes(0)))
		}},
		{Signature: "length(varbinary) bigint", Eval: func(a Args) Value { return int64(len(a.bytes(0))) }},
		{Signature: "uuid() varchar", Help: "A random UUID.", Volatile: true, Trino: spelled("CAST(uuid() AS varchar)"), Eval: func(Args) Value { return uuid.NewString() }},
	}
	all = append(all, encoding("hex", func(data []byte) string { return strings.ToUpper(hex.EncodeToString(data)) }, hex.DecodeString)...)
	all = append(all, base64Encoding("base64", base64.StdEncoding)...)
	return append(all, base64Encoding("base64url", base64.URLEncoding)...)
}
