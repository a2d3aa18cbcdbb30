package sqlite

import (
	"unsafe"

	"modernc.org/libc"
	"modernc.org/libc/sys/types"
	lib "modernc.org/sqlite/lib"
)

// The library is C translated to Go. Its pointers are uintptrs into memory that
// the collector does not manage; this file is the only place that converts them.

const pointerSize = int(unsafe.Sizeof(uintptr(0)))

// at views C memory as a T.
func at[T any](p uintptr) *T {
	var value T
	return (*T)(unsafe.Pointer(unsafe.SliceData(libc.GoBytes(p, int(unsafe.Sizeof(value))))))
}

// array views C memory as a slice.
func array[T any](p uintptr, length int) []T { return unsafe.Slice(at[T](p), length) }

// permanent copies a value into C memory that is never freed.
func permanent[T any](tls *libc.TLS, value T) uintptr {
	p := allocate(tls, int(unsafe.Sizeof(value)))
	*at[T](p) = value
	return p
}

func allocate(tls *libc.TLS, size int) uintptr {
	p := libc.Xmalloc(tls, types.Size_t(size))
	if p == 0 {
		panic("sqlite: out of memory")
	}
	return p
}

func (c *Conn) cString(s string) uintptr {
	p := allocate(c.tls, len(s)+1)
	text := libc.GoBytes(p, len(s)+1)
	text[copy(text, s)] = 0
	return p
}

func (c *Conn) free(p uintptr) { libc.Xfree(c.tls, p) }

// cFunc returns the C pointer of a top-level function; a closure could be collected.
func cFunc[F any](f F) uintptr { return *(*uintptr)(unsafe.Pointer(&f)) }

// goFunc is the inverse of cFunc.
func goFunc[F any](p uintptr) F { return *(*F)(unsafe.Pointer(&p)) }

// setInteger writes the member of a C union that Go has no field for.
func setInteger(union *lib.TMemValue, n int64) { *(*int64)(unsafe.Pointer(union)) = n }
