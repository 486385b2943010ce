package ir

// CallInfo is what the Aux of a Call or a Slow packs together.
type CallInfo struct {
	Clobbers Region
	Kind     uint8 // of a Slow: what the VM is asked for
	Catches  bool  // it has an exception edge: the code after it tests for an error
	Tail     bool  // the callee replaces an inlined caller
	Want     int32 // results that must be there afterwards, if only as nil
	Base     int32 // the slot of the callee's first argument
}

// Aux packs the fields.
func (c CallInfo) Aux() int64 {
	aux := int64(c.Clobbers) | int64(c.Kind)<<16 | int64(c.Want)<<24 | int64(c.Base)<<40
	if c.Catches {
		aux |= 1 << 22
	}
	if c.Tail {
		aux |= 1 << 23
	}
	return aux
}

// CallInfo unpacks the Aux of a Call or a Slow.
func (in *Instr) CallInfo() CallInfo {
	return CallInfo{
		Clobbers: Region(in.Aux), Kind: uint8(in.Aux>>16) & 63, Catches: in.Aux&(1<<22) != 0, Tail: in.Aux&(1<<23) != 0,
		Want: int32(uint16(in.Aux >> 24)), Base: int32(in.Aux >> 40),
	}
}
