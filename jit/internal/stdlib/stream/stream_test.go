package stream

import (
	"errors"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

// Any mix of reads, writes and seeks must act as it would on a slice of bytes.
func TestBuffersAreInvisible(t *testing.T) {
	s, err := Open(filepath.Join(t.TempDir(), "file"), "w+b")
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(1, 1))
	var model []byte
	at := 0
	for step := range 2000 {
		n := r.IntN(1 << r.IntN(17))
		switch r.IntN(3) {
		case 0:
			text := strings.Repeat(string(rune('a'+step%26)), n)
			model = append(model, make([]byte, max(0, at+n-len(model)))...)
			at += copy(model[at:], text)
			_, err = s.Write([]byte(text))
		case 1:
			var got []byte
			if got, err = s.AppendBytes(nil, n); at == len(model) && errors.Is(err, io.EOF) {
				err = nil
			}
			if string(got) != string(model[at:min(at+n, len(model))]) {
				t.Fatalf("step %d: wrong bytes at %d", step, at)
			}
			at += len(got)
		case 2:
			to := r.IntN(len(model) + 1)
			_, err = s.Seek(int64(to-at), io.SeekCurrent)
			at = to
		}
		if err != nil {
			t.Fatalf("step %d: %v", step, err)
		}
	}
	if err := s.Close(); err != nil {
		t.Error(err)
	}
}

func TestReadNumeral(t *testing.T) {
	for text, want := range map[string]string{" \n-12.5e+3x": "-12.5e+3", "0x1p4.": "0x1p4", ".e1": ".", "0xg": "0x"} {
		if got, err := NewReader(strings.NewReader(text)).ReadNumeral(nil); string(got) != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}
