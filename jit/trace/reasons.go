package trace

// The reasons for a deopt.
const (
	ReasonType       = "type"
	ReasonShape      = "shape"
	ReasonBounds     = "bounds"
	ReasonValue      = "value"
	ReasonCallTarget = "call-target"
	ReasonUnreached  = "unreached"
	ReasonUnloaded   = "unloaded"
	ReasonException  = "exception"
	ReasonAssumption = "assumption"
	ReasonNotInlined = "not-inlined"
	ReasonSlowPath   = "slow-path"
	ReasonForced     = "forced"
)

// What is done about a deopt.
const (
	ActionNone      = "none"
	ActionRecompile = "recompile"
	ActionReprofile = "reprofile"
	ActionGiveUp    = "give-up"
)

// Help explains one reason or action, and names its nearest counterparts.
type Help struct {
	Name    string `json:"name"`
	Help    string `json:"help"`
	HotSpot string `json:"hotspot"`
	V8      string `json:"v8"`
}

// Reasons returns the table of deopt reasons.
func Reasons() []Help {
	return []Help{
		{ReasonType, "A value had a type that this place had never seen, so no code was compiled for it.", "class_check", "NotASmi"},
		{ReasonShape, "A table had other fields, or another metatable, than the tables seen here before.", "class_check", "WrongMap"},
		{ReasonBounds, "An index fell outside the part of the table that the code was compiled to use.", "range_check", "OutOfBounds"},
		{ReasonValue, "A value had the expected type but was a special case, such as a zero divisor.", "div0_check", "DivisionByZero"},
		{ReasonCallTarget, "A call went to another function than the ones that were inlined or linked here.", "bimorphic", "WrongCallTarget"},
		{ReasonUnreached, "Execution reached code that had never run, and so was not compiled.", "unstable_if", "InsufficientTypeFeedbackForCall"},
		{ReasonUnloaded, "The code needs a global that had no value when it was compiled.", "unloaded", "InsufficientTypeFeedbackForGenericGlobalAccess"},
		{ReasonException, "An error came out of a call that had never thrown, and so had no path to its handler.", "not_compiled_exception_handler", "UnoptimizedCatch"},
		{ReasonAssumption, "Something that the code treated as constant changed while the code was running.", "make_not_entrant on a dependency", "PropertyCellChange"},
		{ReasonNotInlined, "Execution reached a call that could not be inlined, where calls are not allowed.", "unhandled", ""},
		{ReasonSlowPath, "A kernel reached something that only the interpreter or a Go function can do.", "unhandled", ""},
		{ReasonForced, "The program or its observer asked to leave compiled code here.", "transfer_to_interpreter", "Debugger"},
	}
}

// Actions returns the table of actions.
func Actions() []Help {
	return []Help{
		{ActionNone, "This call goes on in the interpreter. The code is kept.", "none", "OSREarlyExit"},
		{ActionRecompile, "The code is thrown away, and soon compiled again with what is now known.", "make_not_entrant", "lazy deoptimization"},
		{ActionReprofile, "The code is thrown away, and the function has to warm up again, gathering new feedback.", "reinterpret", "eager deoptimization"},
		{ActionGiveUp, "The code is thrown away, and this function will not be optimized again.", "make_not_compilable", ""},
	}
}
