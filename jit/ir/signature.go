package ir

import (
	"fmt"
	"strings"
)

// Operand returns the letter of op's signature for argument i, or 0 if there is
// no such argument.
func (op Op) Operand(i int) byte {
	letters, repeats, _ := op.signature()
	if repeats {
		i = min(i, len(letters)-1)
	}
	if i >= len(letters) {
		return 0
	}
	return letters[i]
}

// signature takes Sig apart. If repeats is set, the last letter may appear any
// number of times. A result of 0 means none.
func (op Op) signature() (letters string, repeats bool, result byte) {
	letters, after, _ := strings.Cut(Ops[op].Sig, ">")
	letters, repeats = strings.CutSuffix(letters, "*")
	if after != "" {
		result = after[0]
	}
	return letters, repeats, result
}

// letterType returns the type that a letter stands for, if it is always the same.
func letterType(letter byte) Type {
	switch letter {
	case 'w', 'W':
		return I32
	case 'l', 'L':
		return I64
	case 'f':
		return F64
	}
	return Void
}

// impliedType returns an instruction's type, as far as its op and arguments say.
func (f *Func) impliedType(in *Instr) Type {
	_, _, result := in.Op.signature()
	if result == 'i' || result == 't' {
		for i, arg := range in.Args {
			if t := f.Instrs[arg].Type; t != Void && in.Op.Operand(i) == result {
				return t
			}
		}
	}
	return letterType(result)
}

// checkSignature checks the number and the types of an instruction's arguments,
// and its own type.
func (f *Func) checkSignature(in *Instr) error {
	letters, repeats, result := in.Op.signature()
	if n := len(in.Args); n != len(letters) && (!repeats || n < len(letters)-1) {
		return fmt.Errorf("has %d arguments, but its signature is %s", n, Ops[in.Op].Sig)
	}
	shared := Void // what i or t stands for here
	fits := func(letter byte, t Type) bool {
		switch letter {
		case 'i', 't':
			if shared == Void {
				shared = t
			}
			return t == shared && t != Void && (letter == 't' || t != F64)
		case 'x':
			return t != Void
		}
		return t == letterType(letter)
	}
	if !fits(result, in.Type) {
		return fmt.Errorf("has type %v, but its signature is %s", in.Type, Ops[in.Op].Sig)
	}
	for i, arg := range in.Args {
		def, ok := f.At(arg), false
		switch letter := in.Op.Operand(i); {
		case arg == None:
			ok = strings.IndexByte("oSWL", letter) >= 0
		case letter == 's' || letter == 'S':
			ok = def.Op == State
		case letter == 'p':
			ok = def.Op == Spill
		case letter == 'o':
			ok = def.Op == Pin || def.Op.Is(Guards)
		default:
			ok = fits(letter, def.Type) && (def.Op != Virtual || in.Op.Is(Describes))
		}
		if !ok {
			return fmt.Errorf("argument %d (%v:%v = %v) does not fit the signature %s", i, arg, def.Type, def.Op, Ops[in.Op].Sig)
		}
	}
	return nil
}
