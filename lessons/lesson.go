// Package lessons holds the course, reads lessons from markdown, and checks what
// they claim against the engine. docs/playground.md describes the format.
package lessons

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"go.yaml.in/yaml/v3"
)

//go:embed course
var course embed.FS

// Lesson is one markdown file.
type Lesson struct {
	Name    string  `json:"name"` // of the file, without ".md"
	Title   string  `json:"title"`
	Summary string  `json:"summary"`
	HTML    string  `json:"html"` // made only of tags that the renderer wrote
	Blocks  []Block `json:"blocks,omitempty"`
}

// Block is a live Lua block: a program that the reader can load into the editor.
type Block struct {
	Source  string            `json:"source"`
	Options map[string]string `json:"options,omitempty"`
	Line    int               `json:"-"` // of its opening fence
	Claims  []Claim           `json:"-"`
}

// Course returns the built-in lessons.
func Course() ([]Lesson, error) {
	folder, err := fs.Sub(course, "course")
	if err != nil {
		return nil, err
	}
	return Load(folder)
}

// Load reads the markdown files at the top of a folder, in the order of their names.
func Load(folder fs.FS) ([]Lesson, error) {
	names, err := fs.Glob(folder, "*.md")
	if err != nil {
		return nil, err
	}
	all := make([]Lesson, len(names))
	for i, name := range names {
		content, err := fs.ReadFile(folder, name)
		if err != nil {
			return nil, err
		}
		if all[i], err = Parse(name, content); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Parse reads one lesson. Its errors begin with the file's name and a line.
func Parse(file string, content []byte) (Lesson, error) {
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	front, body, closed := strings.Cut(text, "\n---\n")
	if !closed || !strings.HasPrefix(front, "---\n") {
		return Lesson{}, mistake(file, 1, errors.New(`a lesson starts with front matter between two lines of "---"`))
	}
	var fields struct{ Title, Summary string }
	if err := decodeYAML([]byte(front), &fields); err != nil {
		return Lesson{}, mistake(file, 1, err)
	}
	if fields.Title == "" {
		return Lesson{}, mistake(file, 1, errors.New(`the front matter needs a "title"`))
	}

	lesson := Lesson{Name: strings.TrimSuffix(file, ".md"), Title: fields.Title, Summary: fields.Summary}
	// Blank lines stand in for the front matter, so that lines keep their numbers.
	err := lesson.render([]byte(strings.Repeat("\n", strings.Count(front, "\n")+2) + body))
	return lesson, err
}

func decodeYAML(text []byte, into any) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	return decoder.Decode(into)
}

func mistake(file string, line int, err error) error {
	return fmt.Errorf("%s:%d: %w", file, line, err)
}

func (l *Lesson) mistake(line int, err error) error { return mistake(l.Name+".md", line, err) }
