package opt

// An interpreter for Lua-level IR, which records all that the rest of the engine
// could see, and objects to any access that a guard should have prevented.

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/ir"
)

// A test table has a shape, an array part, and a slot for each kind of variable.
const (
	shapeAt, arrayAt, sizeAt, slotsAt = 0, 4, 8, 12

	tableSize    = slotsAt + slotSize*int64(numKinds)
	arrayLength  = 6
	globalTables = 3
	firstRef     = 0x7100_0000
	objectSpan   = 256 // between objects, so that an address says which one it is in
)

func globalTable(i int) int64 { return firstRef + int64(2*i+1)*objectSpan }

func globalArray(i int) int64 { return firstRef + int64(2*i)*objectSpan }

func slotOf(k kind) int64 { return slotsAt + slotSize*int64(k) }

type machine struct {
	f       *ir.Func
	values  []int64
	objects [][]byte
	stack   [numVariables][2]int64
	trace   []string
	entries map[string]bool // what each LoopEntry saw, and when
	lostBet string          // the same, for a moved guard that failed
}

func newMachine(f *ir.Func, input int) *machine {
	m := &machine{f: f, values: make([]int64, len(f.Instrs)), entries: map[string]bool{}}
	for v, in := range f.Instrs {
		if in.Op == ir.Const {
			m.values[v] = in.Aux
		}
	}
	sample := func(k kind, n int) [2]int64 {
		if k == anyKind {
			k = kind(n % int(anyKind))
		}
		return [...][2]int64{
			intKind:   {int64(heap.TagInt), int64(n%arrayLength + 1)},
			floatKind: {int64(heap.TagFloat), int64(math.Float64bits(float64(n) - 1.5))},
			tableKind: {int64(heap.TagTable), globalTable(n % globalTables)},
		}[k]
	}
	for i := range globalTables {
		array, table := m.allocate(slotSize*arrayLength), m.allocate(tableSize)
		m.store(table+shapeAt, 4, 100)
		m.store(table+arrayAt, 4, array)
		m.store(table+sizeAt, 4, arrayLength)
		for k := range numKinds {
			m.storeSlot(table+slotOf(k), sample(k, i+input))
		}
		for j := range arrayLength {
			m.storeSlot(array+int64(j)*slotSize, sample(intKind, i+j))
		}
	}
	for i := range m.stack {
		m.stack[i] = sample(kindOf(i), input*(i+1)/2)
	}
	if input%8 == 7 {
		m.stack[tableKind] = sample(intKind, input)
	}
	return m
}

func (m *machine) allocate(size int64) int64 {
	m.objects = append(m.objects, make([]byte, size))
	return firstRef + int64(len(m.objects)-1)*objectSpan
}

// bytes panics unless they are all inside one object.
func (m *machine) bytes(address, width int64) []byte {
	return m.objects[(address-firstRef)/objectSpan][address%objectSpan:][:width]
}

func (m *machine) load(address, width int64) int64 {
	var word [8]byte
	copy(word[:], m.bytes(address, width))
	return int64(binary.LittleEndian.Uint64(word[:]))
}

func (m *machine) store(address, width, value int64) {
	copy(m.bytes(address, width), binary.LittleEndian.AppendUint64(nil, uint64(value)))
}

func (m *machine) loadSlot(address int64) [2]int64 {
	return [2]int64{m.load(address+payloadWidth, 1), m.load(address, payloadWidth)}
}

func (m *machine) storeSlot(address int64, value [2]int64) {
	m.store(address+payloadWidth, 1, value[0])
	m.store(address, payloadWidth, value[1])
}

func (m *machine) run() (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("unsafe operation: %v", problem)
		}
	}()
	for b, edge := ir.BlockID(0), 0; ; {
		block := m.f.Blocks[b]
		var inputs []int64
		for _, v := range block.Instrs {
			if in := m.f.At(v); in.Op == ir.Phi {
				inputs = append(inputs, m.values[in.Args[edge]])
			}
		}
		for i, v := range block.Instrs {
			in := m.f.At(v)
			switch {
			case in.Op == ir.Phi:
				m.values[v] = inputs[i]
			case in.Op.Is(ir.Guards) && !m.passes(in):
				if seen := m.observe(in.Args[len(in.Args)-1]); m.f.Guards[in.Info].Moved {
					m.lostBet = fmt.Sprint(len(m.trace), seen)
				} else {
					m.trace = append(m.trace, "deopt "+seen)
				}
				return nil
			case in.Type == ir.I32:
				m.values[v] = int64(uint32(m.execute(in)))
			default:
				m.values[v] = m.execute(in)
			}
		}
		last, side := m.f.At(m.f.Terminator(b)), 0
		if last.Op == ir.Return {
			return nil
		}
		if last.Op == ir.Branch && m.values[last.Args[0]] == 0 {
			side = 1
		}
		b, edge = block.Succs[side], (&graph{Func: m.f}).predIndex(b, side)
	}
}

func (m *machine) passes(in *ir.Instr) bool {
	switch x := m.values[in.Args[0]]; in.Op {
	case ir.GuardTag:
		return in.Aux>>x&1 == 1
	case ir.GuardShape:
		return x == in.Aux
	case ir.GuardBounds:
		return 1 <= x && x <= m.values[in.Args[1]]
	default:
		return in.Op == ir.Guard && x != 0
	}
}

func (m *machine) execute(in *ir.Instr) int64 {
	var args [3]int64
	for i := range min(len(in.Args), len(args)) {
		args[i] = m.values[in.Args[i]]
	}
	x, y, z := args[0], args[1], args[2]
	switch in.Op {
	case ir.New:
		return m.allocate(in.Aux)
	case ir.AsRef:
		m.bytes(x, 1)
		return x
	case ir.Element:
		return x + slotSize*(y-1)
	case ir.Read:
		return m.load(x+in.Aux, wordWidth)
	case ir.ReadTag:
		return m.loadSlot(x + in.Aux)[0]
	case ir.ReadPayload:
		return m.loadSlot(x + in.Aux)[1]
	case ir.Write:
		m.store(x+in.Aux, wordWidth, y)
	case ir.WriteSlot:
		if in.Args[1] == ir.None {
			y = m.loadSlot(x + in.Aux)[0]
		}
		m.storeSlot(x+in.Aux, [2]int64{y, z})
	case ir.StackTag:
		return m.stack[in.Aux][0]
	case ir.StackPayload:
		return m.stack[in.Aux][1]
	case ir.WriteStack:
		m.stack[in.Aux] = [2]int64{x, y}
	case ir.LoopEntry:
		m.entries[fmt.Sprint(len(m.trace), m.observe(in.Args[0]))] = true
	case ir.Poll:
		m.trace = append(m.trace, "poll "+m.observe(in.Args[0]))
	case ir.Call:
		objects := len(m.objects)
		if m.trace = append(m.trace, "call "+m.observe(in.Args[2])); len(m.objects) != objects {
			panic("the state of a call holds a Virtual")
		}
		for _, table := range []int64{m.stack[tableKind][1], globalTable(0)} {
			m.storeSlot(table+slotOf(intKind), [2]int64{int64(heap.TagInt), int64(len(m.trace)%arrayLength + 1)})
			m.storeSlot(table+slotOf(anyKind), [2]int64{int64(len(m.trace) % 3), 0})
		}
	case ir.Return:
		m.trace = append(m.trace, "return "+m.observe(ir.None))
	default:
		if in.Op.Is(ir.Pure) {
			return calculate(in, m.f.At(in.Args[0]).Type, x, y, z)
		}
	}
	return 0
}

// calculate is written without the optimizer's own arithmetic, so as to check it.
func calculate(in *ir.Instr, t ir.Type, x, y, z int64) int64 {
	a, b := math.Float64frombits(uint64(x)), math.Float64frombits(uint64(y))
	float := func(f float64) int64 {
		if math.IsNaN(f) {
			f = math.NaN()
		}
		return int64(math.Float64bits(f))
	}
	sx, sy, count := x, y, y&63
	if t == ir.I32 {
		sx, sy, count = int64(int32(x)), int64(int32(y)), y&31
	}
	if in.Op == ir.FloorDiv || in.Op == ir.FloorMod {
		ratio := big.NewRat(x, y)
		z = new(big.Int).Div(ratio.Num(), ratio.Denom()).Int64()
	}
	return [ir.NumOps]int64{
		ir.Add: x + y, ir.Sub: x - y, ir.Mul: x * y, ir.And: x & y, ir.Or: x | y, ir.Xor: x ^ y,
		ir.Shl: x << count, ir.Shr: int64(uint64(x) >> count), ir.Sar: sx >> count,
		ir.FloorDiv: z, ir.FloorMod: x - z*y,
		ir.Eq: bit(x == y), ir.Ne: bit(x != y), ir.Lt: bit(sx < sy), ir.Le: bit(sx <= sy),
		ir.Below: bit(uint64(x) < uint64(y)), ir.BelowEq: bit(uint64(x) <= uint64(y)),
		ir.FAdd: float(a + b), ir.FSub: float(a - b), ir.FMul: float(a * b), ir.FDiv: float(a / b),
		ir.FNeg: float(-a), ir.FAbs: float(math.Abs(a)), ir.FSqrt: float(math.Sqrt(a)),
		ir.FFloor: float(math.Floor(a)), ir.FCeil: float(math.Ceil(a)),
		ir.FEq: bit(a == b), ir.FNe: bit(a != b), ir.FLt: bit(a < b), ir.FLe: bit(a <= b),
		ir.IntToFloat: float(float64(x)), ir.FloatToInt: int64(a),
		ir.FloatBits: x, ir.BitsFloat: x, ir.Wrap: x, ir.Extend: x,
		ir.Select: y*bit(x != 0) + z*bit(x == 0),
		ir.HasTag: in.Aux >> (x & 15) & 1, ir.BoolTag: int64(heap.TagFalse) + x,
	}[in.Op]
}

// observe describes the frames of a state, the stack, the globals and all that
// they reach. Objects are numbered as they are met, so addresses do not matter.
func (m *machine) observe(state ir.Value) string {
	built := map[int64]int64{}
	var value func(ir.Value) int64
	value = func(v ir.Value) int64 {
		in := m.f.At(v)
		if in.Op != ir.Virtual {
			return m.values[v]
		}
		if built[in.Aux] == 0 {
			built[in.Aux] = m.allocate(int64(uint32(in.Aux)))
			for i, put := range m.f.Stores[in.Info] {
				m.store(built[in.Aux]+int64(put.Offset), int64(put.Width), value(in.Args[i]))
			}
		}
		return built[in.Aux]
	}
	var text []byte
	var met []int64
	write := func(n int64) { text = append(strconv.AppendInt(text, n, 10), ' ') }
	meet := func(ref int64) (isNew bool) {
		if isNew = !slices.Contains(met, ref); isNew {
			met = append(met, ref)
		}
		write(int64(slices.Index(met, ref)))
		return isNew
	}
	var show func([2]int64)
	show = func(v [2]int64) {
		if write(v[0]); v[0] != int64(heap.TagTable) {
			write(v[1])
		} else if table := v[1]; meet(table) {
			write(m.load(table+shapeAt, wordWidth))
			for k := range numKinds {
				show(m.loadSlot(table + slotOf(k)))
			}
			if array := m.load(table+arrayAt, wordWidth); meet(array) {
				for i := range m.load(table+sizeAt, wordWidth) {
					show(m.loadSlot(array + i*slotSize))
				}
			}
		}
	}
	for ; state != ir.None; state = m.f.At(state).Args[0] {
		write(int64(m.f.At(state).Pos.PC))
		for pair := range slices.Chunk(m.f.At(state).Args[2:], 2) {
			show([2]int64{value(pair[0]), value(pair[1])})
		}
	}
	for _, v := range m.stack {
		show(v)
	}
	for i := range globalTables {
		show([2]int64{int64(heap.TagTable), globalTable(i)})
	}
	return string(text)
}
