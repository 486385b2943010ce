package lessons

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"reflect"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
)

// render sets the lesson's HTML and Blocks from its markdown.
func (l *Lesson) render(source []byte) error {
	// With no parser for raw HTML, a tag is text like any other, and is escaped.
	markdown := goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
			parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		)),
		goldmark.WithExtensions(extension.Table),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(fences{l}, 0))),
	)
	var out strings.Builder
	err := markdown.Convert(source, &out)
	l.HTML = out.String()
	return err
}

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool {
		return reflect.TypeOf(p.Value) == reflect.TypeOf(unwanted)
	})
}

// fences renders fenced blocks, and adds the live ones and their claims to a lesson.
type fences struct{ lesson *Lesson }

// RegisterFuncs implements renderer.NodeRenderer.
func (f fences) RegisterFuncs(registry renderer.NodeRendererFuncRegisterer) {
	registry.Register(ast.KindFencedCodeBlock, f.render)
}

func (f fences) render(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	var words []string
	var line int
	if info := node.(*ast.FencedCodeBlock).Info; info != nil {
		words = strings.Fields(string(info.Segment.Value(source)))
		line = 1 + bytes.Count(source[:info.Segment.Start], []byte("\n"))
	}
	content := node.Lines().Value(source)
	code := "<pre tabindex=\"0\"><code>" + html.EscapeString(string(content)) + "</code></pre>"

	var err error
	switch {
	case slices.Equal(words, []string{"expect"}):
		err = f.addClaim(line, content)
	case len(words) >= 2 && words[0] == "lua" && words[1] == "live":
		const live = `<div class="live">%s<button type="button" data-block="%d">Load into the editor</button></div>` + "\n"
		_, err = fmt.Fprintf(w, live, code, len(f.lesson.Blocks))
		err = errors.Join(err, f.addBlock(line, content, words[2:]))
	default:
		_, err = fmt.Fprintln(w, code)
	}
	if err != nil {
		return ast.WalkStop, f.lesson.mistake(line, err)
	}
	return ast.WalkContinue, nil
}

func (f fences) addBlock(line int, source []byte, settings []string) error {
	block := Block{Source: string(source), Line: line, Options: map[string]string{}}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		block.Options[name] = value
	}
	f.lesson.Blocks = append(f.lesson.Blocks, block)
	_, err := block.options()
	return err
}

func (f fences) addClaim(line int, text []byte) error {
	blocks := f.lesson.Blocks
	if len(blocks) == 0 {
		return errors.New(`an "expect" block must come after a "lua live" block`)
	}
	claim := Claim{Line: line}
	err := decodeYAML(text, &claim)
	last := &blocks[len(blocks)-1]
	last.Claims = append(last.Claims, claim)
	return err
}
