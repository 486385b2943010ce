package stdlib

import (
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/stdlib/date"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

// ExitError is the error with which os.exit aborts a run. The process is not the library's to end.
type ExitError struct {
	Code  int
	Close bool // the program asked for finalizers to run first
}

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Code) }

func (l *Library) openOS() {
	if l.cfg.Now == nil {
		l.cfg.Now = time.Now
	}
	if l.cfg.Clock == nil && l.cfg.Sandbox {
		l.cfg.Clock = stopwatch()
	} else if l.cfg.Clock == nil {
		l.cfg.Clock = processorClock()
	}
	l.module("os", functions{
		{"clock", l.clock}, {"date", l.date}, {"difftime", diffTime}, {"execute", l.outside(l.execute)}, {"exit", exit},
		{"getenv", l.getEnv}, {"remove", l.outside(removeFile)}, {"rename", l.outside(renameFile)},
		{"setlocale", setLocale}, {"time", l.time}, {"tmpname", l.outside(tempName)},
	})
}

func stopwatch() func() time.Duration {
	start := time.Now()
	return func() time.Duration { return time.Since(start) }
}

func (l *Library) clock(t *vm.Thread) int {
	return one(t, heap.Float(float64(l.cfg.Clock().Microseconds())/1e6))
}

func exit(t *vm.Thread) int {
	e := &ExitError{Close: t.Arg(2).Truthy()}
	if v := t.Arg(1); v.Tag == heap.TagFalse {
		e.Code = 1
	} else if v.Tag != heap.TagTrue {
		e.Code = int(int32(t.OptInt(1, 0)))
	}
	t.Abort(e)
	return 0
}

func (l *Library) execute(t *vm.Thread) int {
	if t.Arg(1).IsNil() {
		return one(t, heap.Bool(true))
	}
	return returnEnding(t, l.command(t).Run())
}

func (l *Library) getEnv(t *vm.Thread) int {
	if name := t.CheckString(1); !l.cfg.Sandbox {
		if value, ok := os.LookupEnv(name); ok {
			return one(t, t.NewString(value))
		}
	}
	return one(t, heap.Nil())
}

func removeFile(t *vm.Thread) int { return outcome(t, os.Remove(t.CheckString(1)), t.CheckString(1)) }

func renameFile(t *vm.Thread) int {
	return outcome(t, os.Rename(t.CheckString(1), t.CheckString(2)), "")
}

func tempName(t *vm.Thread) int {
	f, err := os.CreateTemp("", "lua_")
	if err != nil || f.Close() != nil {
		t.Errorf("unable to generate a unique filename")
	}
	return one(t, t.NewString(f.Name()))
}

// setLocale knows only the C locale.
func setLocale(t *vm.Thread) int {
	name := t.OptString(1, "")
	checkOption(t, 2, t.OptString(2, "all"), "all", "collate", "ctype", "monetary", "numeric", "time")
	if name != "" && name != "C" && name != "POSIX" {
		return one(t, heap.Nil())
	}
	return one(t, t.NewString("C"))
}

func diffTime(t *vm.Thread) int {
	return one(t, heap.Float(float64(t.CheckInt(1))-float64(t.CheckInt(2))))
}

// zone returns the local time zone, which is part of the environment.
func (l *Library) zone() *time.Location {
	if l.cfg.Sandbox {
		return time.UTC
	}
	return time.Local
}

// C keeps a year as a 32-bit count from this one.
const baseYear = 1900

func checkYear(t *vm.Thread, when time.Time, what string) {
	if year := int64(when.Year()) - baseYear; year != int64(int32(year)) {
		t.Errorf("%s result cannot be represented in this installation", what)
	}
}

func (l *Library) date(t *vm.Thread) int {
	format, utc := strings.CutPrefix(t.OptString(1, "%c"), "!")
	var when time.Time
	if t.Arg(2).IsNil() {
		when = l.cfg.Now()
	} else {
		const beyondAnyYear = 1 << 60
		when = time.Unix(min(max(t.CheckInt(2), -beyondAnyYear), beyondAnyYear), 0)
	}
	if when = when.In(l.zone()); utc {
		when = when.In(time.FixedZone("GMT", 0))
	}
	checkYear(t, when, "date")
	if format == "*t" {
		t.Push(heap.Table(t.NewTable(0, 9)))
		setDateFields(t, t.Slot(t.Top()), when)
		return 1
	}
	const widestField = 40
	checkSize(t, int64(strings.Count(format, "%"))*widestField)
	b, err := date.Append(l.buffer(), format, when)
	if err != nil {
		t.ArgError(1, err.Error())
	}
	return one(t, l.finish(b))
}

func setDateFields(t *vm.Thread, table vm.Value, when time.Time) {
	set := func(name string, v vm.Value) { t.SetIndex(table, t.NewString(name), v) }
	set("year", count(when.Year()))
	set("month", count(int(when.Month())))
	set("day", count(when.Day()))
	set("hour", count(when.Hour()))
	set("min", count(when.Minute()))
	set("sec", count(when.Second()))
	set("yday", count(when.YearDay()))
	set("wday", count(int(when.Weekday())+1))
	set("isdst", heap.Bool(when.IsDST()))
}

const required = -1

// dateField reads a field of the first argument, which C would store counting from base.
func dateField(t *vm.Thread, name string, fallback int, base int64) int {
	v := t.Index(t.Arg(1), t.NewString(name))
	n, ok := t.ToInteger(v)
	switch {
	case v.IsNil() && fallback == required:
		t.Errorf("field '%s' missing in date table", name)
	case v.IsNil():
		return fallback
	case !ok:
		t.Errorf("field '%s' is not an integer", name)
	case n < math.MinInt32+base || n > math.MaxInt32+base:
		t.Errorf("field '%s' is out-of-bound", name)
	}
	return int(n)
}

func (l *Library) time(t *vm.Thread) int {
	if t.Arg(1).IsNil() {
		return one(t, heap.Int(l.cfg.Now().Unix()))
	}
	t.CheckTable(1)
	when := time.Date(
		dateField(t, "year", required, baseYear), time.Month(dateField(t, "month", required, 1)), dateField(t, "day", required, 0),
		dateField(t, "hour", 12, 0), dateField(t, "min", 0, 0), dateField(t, "sec", 0, 0), 0, l.zone())
	// The fields may be in the other season's time.
	if summer := t.Index(t.Arg(1), t.NewString("isdst")); summer.Truthy() && !when.IsDST() {
		when = when.Add(-time.Hour)
	} else if summer.Tag == heap.TagFalse && when.IsDST() {
		when = when.Add(time.Hour)
	}
	checkYear(t, when, "time")
	setDateFields(t, t.Arg(1), when)
	return one(t, heap.Int(when.Unix()))
}
