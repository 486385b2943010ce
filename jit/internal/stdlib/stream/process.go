package stream

import (
	"errors"
	"os/exec"
	"runtime"
	"syscall"
)

// Command returns the system's shell, set to run a line with these standard
// streams. It inherits input only from a real file: a copy from any other reader
// would take what the command does not want.
func Command(line string, stdin, stdout, stderr *Stream) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", line)
	cmd.Args[0] = "sh"
	if runtime.GOOS == "windows" {
		cmd = exec.Command("cmd", "/C", line)
	}
	if stdin.file != nil {
		cmd.Stdin = stdin.file
	}
	cmd.Stdout, cmd.Stderr = stdout.sink, stderr.sink
	return cmd
}

// Start starts cmd as popen does. The stream reads its output in mode "r", and
// writes its input in mode "w".
func Start(cmd *exec.Cmd, mode string) (*Stream, error) {
	s := &Stream{Buffering: Full}
	var end interface{ Close() error }
	switch mode {
	case "r":
		cmd.Stdout = nil
		pipe, err := cmd.StdoutPipe()
		if err != nil {
			return nil, err
		}
		s.source, end = pipe, pipe
	case "w":
		cmd.Stdin = nil
		pipe, err := cmd.StdinPipe()
		if err != nil {
			return nil, err
		}
		s.sink, end = pipe, pipe
	default:
		return nil, ErrMode
	}
	s.close = func() error {
		s.flushTied()
		return errors.Join(end.Close(), cmd.Wait())
	}
	return s, cmd.Start()
}

// Ending says how a command ended, given the error from waiting for it: by "exit"
// with a status, or by "signal". how is empty if the error is of another kind.
func Ending(err error) (how string, code int) {
	var failure *exec.ExitError
	if err == nil {
		return "exit", 0
	} else if !errors.As(err, &failure) {
		return "", 0
	}
	if status, ok := failure.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return "signal", int(status.Signal())
	}
	return "exit", failure.ExitCode()
}
