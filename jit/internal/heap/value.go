package heap

import (
	"math"
	"math/bits"
	"strings"
)

// Ref is an offset into the heap. No object lives at 0.
type Ref = uint32

// Tag says what a value's payload means.
type Tag uint8

// The tags. Their order matters: a value is true if its tag is above TagFalse,
// and its payload is a Ref from TagString on.
const (
	TagNil Tag = iota
	TagFalse
	TagTrue
	TagInt
	TagFloat
	TagLight      // light userdata: a bare number that names something
	TagString     // short and interned, so equal strings have equal payloads
	TagLongString // compared by content
	TagTable
	TagClosure // a Lua function
	TagNative  // a Go function
	TagUserdata
	TagThread
	TagCell     // a captured variable; programs never see this tag or those below
	TagPack     // a function's extra arguments
	TagLazyMeta // stands for {__index = payload} on its way to setmetatable
	NumTags
)

var tagNames = [NumTags]struct{ exact, lua string }{
	{"nil", "nil"}, {"false", "boolean"}, {"true", "boolean"}, {"integer", "number"},
	{"float", "number"}, {"light-userdata", "userdata"}, {"string", "string"}, {"long-string", "string"},
	{"table", "table"}, {"function", "function"}, {"builtin", "function"}, {"userdata", "userdata"},
	{"thread", "thread"}, {"cell", "cell"}, {"pack", "pack"}, {"metatable", "table"},
}

func (t Tag) String() string { return tagNames[t].exact }

// TypeName is what Lua's type function calls values with this tag.
func (t Tag) TypeName() string { return tagNames[t].lua }

// IsRef reports whether the payload is an object in the heap.
func (t Tag) IsRef() bool { return t >= TagString }

// Set returns the set that holds only t.
func (t Tag) Set() TagSet { return 1 << (t & 15) }

// TagSet is a set of tags: what a site has seen, or what a value may be.
type TagSet uint16

// Sets that Lua treats as one type.
const (
	Booleans  TagSet = 1<<TagFalse | 1<<TagTrue
	Falsy     TagSet = 1<<TagNil | 1<<TagFalse
	Numbers   TagSet = 1<<TagInt | 1<<TagFloat
	Strings   TagSet = 1<<TagString | 1<<TagLongString
	Functions TagSet = 1<<TagClosure | 1<<TagNative
	AnyTag    TagSet = 1<<NumTags - 1
)

// Has reports whether t is in the set.
func (s TagSet) Has(t Tag) bool { return s&t.Set() != 0 }

// Within reports whether every tag of s is in other.
func (s TagSet) Within(other TagSet) bool { return s&^other == 0 }

// Only returns the set's tag, if it has exactly one.
func (s TagSet) Only() (Tag, bool) {
	return Tag(bits.TrailingZeros16(uint16(s))), bits.OnesCount16(uint16(s)) == 1
}

func (s TagSet) String() string {
	var names []string
	for t := range NumTags {
		if s.Has(t) {
			names = append(names, t.String())
		}
	}
	return strings.Join(names, "|")
}

// Value is a Lua value. Nil and the booleans have payload 0, so two values are
// the same value exactly when == says so, except for floats and long strings.
type Value struct {
	Bits uint64
	Tag  Tag
}

// Nil returns nil, which is also the zero Value.
func Nil() Value { return Value{} }

// Bool returns true or false.
func Bool(b bool) Value {
	if b {
		return Value{Tag: TagTrue}
	}
	return Value{Tag: TagFalse}
}

// Int returns an integer.
func Int(i int64) Value { return Value{uint64(i), TagInt} }

// Float returns a float.
func Float(f float64) Value { return Value{math.Float64bits(f), TagFloat} }

// Object returns the value that refers to an object.
func Object(tag Tag, r Ref) Value { return Value{uint64(r), tag} }

// Table returns the value that refers to a table.
func Table(r Ref) Value { return Value{uint64(r), TagTable} }

// Int reads the payload as an integer.
func (v Value) Int() int64 { return int64(v.Bits) }

// Float reads the payload as a float.
func (v Value) Float() float64 { return math.Float64frombits(v.Bits) }

// Ref reads the payload as a reference.
func (v Value) Ref() Ref { return Ref(v.Bits) }

// IsNil reports whether v is nil.
func (v Value) IsNil() bool { return v.Tag == TagNil }

// Truthy reports whether v is neither nil nor false.
func (v Value) Truthy() bool { return v.Tag > TagFalse }

// IsNumber reports whether v is an integer or a float.
func (v Value) IsNumber() bool { return Numbers.Has(v.Tag) }

// IsString reports whether v is a string of any length.
func (v Value) IsString() bool { return Strings.Has(v.Tag) }

// IsFunction reports whether v is a Lua or a Go function.
func (v Value) IsFunction() bool { return Functions.Has(v.Tag) }
