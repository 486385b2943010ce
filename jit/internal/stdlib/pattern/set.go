package pattern

// set is a set of bytes.
type set [4]uint64

func (s *set) has(c byte) bool { return s[c>>6]>>(c&63)&1 != 0 }

func (s set) union(t set) set { return set{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]} }

func (s set) complement() set { return set{^s[0], ^s[1], ^s[2], ^s[3]} }

func (s set) disjoint(t set) bool { return s[0]&t[0]|s[1]&t[1]|s[2]&t[2]|s[3]&t[3] == 0 }

func everything() set { return set{}.complement() }

func between(first, last byte) (s set) {
	for c := int(first); c <= int(last); c++ {
		s[c>>6] |= 1 << (c & 63)
	}
	return s
}

func only(c byte) set { return between(c, c) }

// classRanges lists the members of %c, in the C locale, as pairs of first and last.
func classRanges(c byte) string {
	switch c {
	case 'a':
		return "AZaz"
	case 'c':
		return "\x00\x1f\x7f\x7f"
	case 'd':
		return "09"
	case 'g':
		return "!~"
	case 'l':
		return "az"
	case 'p':
		return "!/:@[`{~"
	case 's':
		return "\t\r  "
	case 'u':
		return "AZ"
	case 'w':
		return "09AZaz"
	case 'x':
		return "09AFaf"
	case 'z':
		return "\x00\x00"
	}
	return ""
}

// escaped returns what %c matches.
func escaped(c byte) (s set) {
	ranges := classRanges(c | 0x20)
	if ranges == "" {
		return only(c)
	}
	for ; ranges != ""; ranges = ranges[2:] {
		s = s.union(between(ranges[0], ranges[1]))
	}
	if c < 'a' {
		return s.complement()
	}
	return s
}

// cutBrackets parses the [set] at the start of p.
func cutBrackets(p string) (s set, rest string, ok bool) {
	start := 1
	if len(p) > 1 && p[1] == '^' {
		start = 2
	}
	end := start
	for end < len(p) && (p[end] != ']' || end == start) {
		if p[end] == '%' {
			end++
		}
		end++
	}
	if end >= len(p) {
		return s, "", false
	}
	for i := start; i < end; i++ {
		switch {
		case p[i] == '%':
			i++
			s = s.union(escaped(p[i]))
		case p[i+1] == '-' && i+2 < end:
			s = s.union(between(p[i], p[i+2]))
			i += 2
		default:
			s = s.union(only(p[i]))
		}
	}
	if start == 2 {
		s = s.complement()
	}
	return s, p[end+1:], true
}
