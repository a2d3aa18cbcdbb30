package sqlite

import (
	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// heap is SQLite's own allocator.
var heap struct {
	malloc  func(tls *libc.TLS, size int32) uintptr
	realloc func(tls *libc.TLS, p uintptr, size int32) uintptr
	free    func(tls *libc.TLS, p uintptr)
	size    func(tls *libc.TLS, p uintptr) int32
}

// countMemory wraps the allocator to hold each confined connection to its own
// limit. SQLite's heap limit is one budget for the process, which a query
// could take from a load.
func countMemory(tls *libc.TLS) {
	p := permanent(tls, lib.Tsqlite3_mem_methods{})
	args := libc.NewVaList(p)
	defer libc.Xfree(tls, args)
	mustSetUp(lib.Xsqlite3_config(tls, lib.SQLITE_CONFIG_GETMALLOC, args))
	methods := at[lib.Tsqlite3_mem_methods](p)
	wrap(&methods.FxMalloc, &heap.malloc, countedMalloc)
	wrap(&methods.FxRealloc, &heap.realloc, countedRealloc)
	wrap(&methods.FxFree, &heap.free, countedFree)
	heap.size = goFunc[func(*libc.TLS, uintptr) int32](methods.FxSize)
	mustSetUp(lib.Xsqlite3_config(tls, lib.SQLITE_CONFIG_MALLOC, args))
}

// allowSmallSorts lets a sort's runs be as small as the cache, where they would take 250 pages. Those that fit the processor's cache are faster.
func allowSmallSorts(tls *libc.TLS) {
	const leastPages = 16
	args := libc.NewVaList(uint32(leastPages))
	defer libc.Xfree(tls, args)
	mustSetUp(lib.Xsqlite3_config(tls, lib.SQLITE_CONFIG_PMASZ, args))
}

// wrap puts a wrapper in a C method's place, and saves the original.
func wrap[F any](method *uintptr, original *F, wrapper F) {
	*original = goFunc[F](*method)
	*method = cFunc(wrapper)
}

func mustSetUp(code int32) {
	if code != lib.SQLITE_OK {
		panic("sqlite: the library was used before it was set up")
	}
}

func (g *guard) take(size int32) bool {
	if g.used.memory.Add(int64(size)) > g.limits.Memory && size > 0 {
		g.used.memory.Add(-int64(size))
		// Aggregates such as json_group_array would go on, and fail only at their end.
		g.starved = true
		lib.Xsqlite3_interrupt(g.conn.tls, g.conn.db)
		return false
	}
	return true
}

func countedMalloc(tls *libc.TLS, size int32) uintptr {
	if g := guardOf(tls); g != nil && !g.take(size) {
		return 0
	}
	return heap.malloc(tls, size)
}

func countedRealloc(tls *libc.TLS, p uintptr, size int32) uintptr {
	if g := guardOf(tls); g != nil && !g.take(size-heap.size(tls, p)) {
		return 0
	}
	return heap.realloc(tls, p, size)
}

func countedFree(tls *libc.TLS, p uintptr) {
	if g := guardOf(tls); g != nil {
		g.take(-heap.size(tls, p))
	}
	heap.free(tls, p)
}
