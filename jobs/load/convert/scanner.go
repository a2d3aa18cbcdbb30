package convert

// scanner walks through the text of one value.
type scanner struct{ rest []byte }

func isDigit(b byte) bool { return b-'0' < 10 }

func (s *scanner) done() bool { return len(s.rest) == 0 }

func (s *scanner) peek() byte {
	if s.done() {
		return 0
	}
	return s.rest[0]
}

// take moves past prefix, if it comes next.
func (s *scanner) take(prefix string) bool {
	if len(s.rest) < len(prefix) || s.rest[0] != prefix[0] || string(s.rest[:len(prefix)]) != prefix {
		return false
	}
	s.rest = s.rest[len(prefix):]
	return true
}

// takeAny moves past the first of some prefixes that comes next, and returns it.
func (s *scanner) takeAny(prefixes ...string) string {
	for _, prefix := range prefixes {
		if s.take(prefix) {
			return prefix
		}
	}
	return ""
}

// dropEnd cuts off the last byte, if it is b.
func (s *scanner) dropEnd(b byte) bool {
	if s.done() || s.rest[len(s.rest)-1] != b {
		return false
	}
	s.rest = s.rest[:len(s.rest)-1]
	return true
}

func (s *scanner) spaces() {
	for s.takeAny(" ", "\u00a0", "\u202f") != "" {
		continue
	}
}

func (s *scanner) cut(n int) []byte {
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	return taken
}

func (s *scanner) digits() []byte {
	n := 0
	for n < len(s.rest) && isDigit(s.rest[n]) {
		n++
	}
	return s.cut(n)
}

func (s *scanner) letters() []byte {
	n := 0
	for n < len(s.rest) && (s.rest[n]|0x20)-'a' < 26 {
		n++
	}
	return s.cut(n)
}

// atoi reads up to 19 digits.
func atoi[T int | int64 | uint64](digits []byte) (n T) {
	for _, digit := range digits {
		n = n*10 + T(digit-'0')
	}
	return n
}
