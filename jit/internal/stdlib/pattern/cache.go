package pattern

import "strings"

const maxCachedText = 1 << 15 // bytes of pattern text in a Cache

type cached struct {
	text    string
	pattern *Pattern
}

// Cache remembers compiled patterns. Its zero value is ready for use.
type Cache struct {
	recent [61]cached
	all    map[string]cached
	size   int
}

// Get returns text, compiled. The hint is any number that tends to be the same
// for the same text, such as its address. The cache keeps its own copy of text.
func (c *Cache) Get(text string, hint uint32) *Pattern {
	slot := &c.recent[hint%uint32(len(c.recent))]
	if slot.pattern != nil && slot.text == text {
		return slot.pattern
	}
	if len(text) > maxCachedText {
		return Compile(text)
	}
	entry, ok := c.all[text]
	if !ok {
		if c.size += len(text); c.size > maxCachedText || c.all == nil {
			*c = Cache{all: map[string]cached{}, size: len(text)}
		}
		entry = cached{strings.Clone(text), Compile(text)}
		c.all[entry.text] = entry
	}
	*slot = entry
	return entry.pattern
}
