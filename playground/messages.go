package playground

import (
	"github.com/moonglass/moonglass/jit"
	"github.com/moonglass/moonglass/jit/trace"
)

// Request is a message from the page. Exactly one field is set.
type Request struct {
	Run     *Run          `json:"run,omitempty"`
	Pause   *struct{}     `json:"pause,omitempty"`
	Resume  *Resume       `json:"resume,omitempty"`
	Stop    *struct{}     `json:"stop,omitempty"`
	Listing *ListingQuery `json:"listing,omitempty"`
}

// Run starts the program. It is the first request of a session, and comes once.
type Run struct {
	Source  string            `json:"source"`
	Target  string            `json:"target,omitempty"`
	MaxTier *int              `json:"max_tier,omitempty"`
	Options map[string]string `json:"options,omitempty"`
	Until   []string          `json:"until,omitempty"` // as in Resume
}

// Resume lets the program go on until an event of one of the given kinds, or
// with none, to its end.
type Resume struct {
	Until []string `json:"until,omitempty"`
}

// ListingQuery asks for one form of a compile's code.
type ListingQuery struct {
	Code  int    `json:"code"`
	Stage string `json:"stage"`          // "bytecode", "ir", "asm" or "wat"
	Pass  string `json:"pass,omitempty"` // the IR after this pass, rather than when fully optimized
}

// Reply is a message to the page. Exactly one field is set.
type Reply struct {
	Progress *Progress `json:"progress,omitempty"`
	Paused   *Paused   `json:"paused,omitempty"`
	Ended    *Ended    `json:"ended,omitempty"`
	Listing  *Listing  `json:"listing,omitempty"`
}

// Progress is what the program has done since the last Progress.
type Progress struct {
	Events []trace.Event `json:"events,omitempty"`
	// Output is not a string, because a batch may end in the middle of a character.
	Output  []byte `json:"output,omitempty"`
	ClockNS int64  `json:"clock_ns"` // run time so far, without pauses
}

// Paused says that the engine stands still. All that it did before has been sent.
type Paused struct {
	AtEvent bool          `json:"at_event"`         // in the last event, rather than after it
	Stack   []trace.Frame `json:"stack,omitempty"`  // innermost first
	Deeper  bool          `json:"deeper,omitempty"` // the stack has more frames than these
}

// Outcome is the way in which a run ended.
type Outcome string

// The outcomes of a run.
const (
	OutcomeFinished Outcome = "finished"
	OutcomeStopped  Outcome = "stopped"
	OutcomeError    Outcome = "error"   // the program has a syntax or run-time error
	OutcomeLimit    Outcome = "limit"   // it passed one of the Limits
	OutcomeRefused  Outcome = "refused" // a request was wrong, or the server is full
	OutcomeCrashed  Outcome = "crashed" // the fault is ours
)

// Ended says that the program will do no more. Listings can still be asked for.
type Ended struct {
	Outcome   Outcome `json:"outcome"`
	Message   string  `json:"message,omitempty"`
	Limit     Limit   `json:"limit,omitempty"`
	Line      int     `json:"line,omitempty"`
	Col       int     `json:"col,omitempty"`
	Traceback string  `json:"traceback,omitempty"`
}

// Error lets an Ended be the cause of a context.
func (e *Ended) Error() string { return e.Message }

// Listing answers a ListingQuery.
type Listing struct {
	Query  ListingQuery `json:"query"`
	Lines  []jit.Line   `json:"lines,omitempty"`
	Passes []string     `json:"passes,omitempty"`
	Error  string       `json:"error,omitempty"`
}
