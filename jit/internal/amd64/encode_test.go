package amd64

import (
	"math/rand/v2"
	"testing"

	"golang.org/x/arch/x86/x86asm"
)

func decoded(r reg, sz size) x86asm.Reg {
	switch {
	case r.isFloat():
		return x86asm.X0 + x86asm.Reg(r-xmm0)
	case sz == 1 && r >= rsp:
		return x86asm.SPB + x86asm.Reg(r-rsp)
	}
	return map[size]x86asm.Reg{1: x86asm.AL, 2: x86asm.AX, 4: x86asm.EAX, 8: x86asm.RAX}[sz] + x86asm.Reg(r)
}

func matches(arg x86asm.Arg, o operand, sz size) bool {
	mem, ok := arg.(x86asm.Mem)
	if !ok {
		return o.kind == inRegister && arg == decoded(o.base, sz)
	}
	if o.index != noReg && (mem.Index != decoded(o.index, 8) || mem.Scale != 1<<o.scale) || o.index == noReg && mem.Index != 0 {
		return false
	}
	return o.kind == atAddress && mem.Base == decoded(o.base, 8) && int32(mem.Disp) == o.disp
}

func randomOperand(rng *rand.Rand, firstReg reg) operand {
	base, index, disp := reg(rng.IntN(16)), reg(rng.IntN(16)), int32(rng.Uint32())>>rng.IntN(33)
	switch {
	case rng.IntN(3) == 0:
		return direct(firstReg + base)
	case index == rsp || rng.IntN(2) == 0:
		return at(base, disp)
	}
	return indexed(base, index, uint8(rng.IntN(4)), disp)
}

func decodeOne(t *testing.T, a *assembler, want x86asm.Op) x86asm.Args {
	t.Helper()
	inst, err := x86asm.Decode(a.code, 64)
	if err != nil || inst.Len != len(a.code) || inst.Op != want {
		t.Fatalf("% x decodes as %v (%v), want one %v", a.code, inst, err, want)
	}
	return inst.Args
}

func TestEncodeRegisterAndOperand(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		op       opcode
		want     x86asm.Op
		size     size
		r, rm    reg // the first register of each operand's class
		reversed bool
	}{
		{opAdd, x86asm.ADD, 8, rax, rax, false},
		{opSub, x86asm.SUB, 4, rax, rax, false},
		{opCmp, x86asm.CMP, 1, rax, rax, false},
		{opImul, x86asm.IMUL, 8, rax, rax, false},
		{opCmov + opcode(less), x86asm.CMOVL, 8, rax, rax, false},
		{opTest, x86asm.TEST, 4, rax, rax, true},
		{opStore, x86asm.MOV, 1, rax, rax, true},
		{opStore, x86asm.MOV, 2, rax, rax, true},
		{opStore, x86asm.MOV, 8, rax, rax, true},
		{opAddsd, x86asm.ADDSD, 4, xmm0, xmm0, false},
		{opUcomisd, x86asm.UCOMISD, 4, xmm0, xmm0, false},
		{opCvtsi2sd, x86asm.CVTSI2SD, 8, xmm0, rax, false},
		{opCvttsd2si, x86asm.CVTTSD2SI, 8, rax, xmm0, false},
		{opStoreMovq, x86asm.MOVQ, 8, xmm0, rax, true},
		{opStoreMovsd, x86asm.MOVSD_XMM, 4, xmm0, xmm0, true},
	} {
		for range 1000 {
			var a assembler
			r, rm := c.r+reg(rng.IntN(16)), randomOperand(rng, c.rm)
			a.op(c.op, c.size, r, rm)
			args := decodeOne(t, &a, c.want)
			if c.reversed {
				args[0], args[1] = args[1], args[0]
			}
			if !matches(args[0], direct(r), c.size) || !matches(args[1], rm, c.size) {
				t.Fatalf("%v of %d and %+v decodes with %v", c.want, r, rm, args)
			}
		}
	}
}

func TestEncodeImmediates(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for op, want := range map[opcode]x86asm.Op{opAdd: x86asm.ADD, opOr: x86asm.OR, opAnd: x86asm.AND,
		opSub: x86asm.SUB, opXor: x86asm.XOR, opCmp: x86asm.CMP, opTest: x86asm.TEST} {
		for range 1000 {
			var a assembler
			sz, rm := []size{1, 4, 8}[rng.IntN(3)], randomOperand(rng, rax)
			imm := int32(rng.Uint32()) >> rng.IntN(33)
			if sz == 1 {
				imm = int32(int8(imm))
			}
			a.arithImm(op, sz, rm, imm)
			args := decodeOne(t, &a, want)
			if got, _ := args[1].(x86asm.Imm); !matches(args[0], rm, sz) || (got-x86asm.Imm(imm))<<(64-8*sz) != 0 {
				t.Fatalf("%v of %+v and %d decodes with %v", want, rm, imm, args)
			}
		}
	}
}

func TestPaddingIsOneNoOp(t *testing.T) {
	for n := int32(1); n <= 9; n++ {
		var a assembler
		a.padTo(n)
		decodeOne(t, &a, x86asm.NOP)
	}
}
