//go:build linux || darwin

#include "textflag.h"
#include "funcdata.h"
#include "go_asm.h"

// func enter(m *machine, origin, callee uintptr, base uint32, count int32, thread uint32) int32
//
// The registers are those that runtime.go names.
TEXT ·enter(SB), 0, $48-44
	NO_LOCAL_POINTERS
	MOVQ origin+8(FP), AX
	ADDQ $const_start, AX
	MOVQ callee+16(FP), CX
	MOVL base+24(FP), BX
	MOVL count+28(FP), SI
	MOVL thread+32(FP), R14
	CALL AX

	// Control comes here when the code has finished, and whenever it needs Go.
	CMPL CX, $const_finished
	JNE  request
	MOVL AX, ret+40(FP)
	RET

request:
	MOVQ m+0(FP), DX
	MOVQ DX, 0(SP)
	MOVQ AX, 8(SP)
	MOVL CX, 16(SP)
	MOVL SI, 20(SP)
	MOVL BX, 24(SP)
	MOVL BX, 40(SP)
	CALL ·serve(SB)
	MOVL 32(SP), AX
	MOVL 40(SP), BX
	MOVL thread+32(FP), R14
	MOVQ origin+8(FP), CX
	ADDQ $const_resume, CX
	JMP  CX
