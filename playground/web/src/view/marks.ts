// What the editor draws over the source: the current event's expression, the expression
// behind a line of a listing, an error in its place, and badges in the gutter.

import { type Range, RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter, WidgetType } from "@codemirror/view";
import { rangeInLine, type Span } from "../model/span";
import type { Ended, TraceEvent } from "../protocol.gen";

export interface Marks {
  /** By line: the tier of the code that starts there, or that a guard has failed there. */
  badges: Map<number, number | "deopt">;
  current?: TraceEvent;
  linked?: Span;
  pausedLine?: number;
  error?: Ended;
}

const setMarks = StateEffect.define<Marks>();

const field = StateField.define<Marks>({
  create: () => ({ badges: new Map() }),
  update: (old, { effects }) => effects.find((effect) => effect.is(setMarks))?.value ?? old,
});

const lineOf = (doc: Text, line = 0) => (line >= 1 && line <= doc.lines ? doc.line(line) : undefined);

function element(tag: string, className: string, textContent: string, title = "") {
  return Object.assign(document.createElement(tag), { className, textContent, title });
}

class Badge extends GutterMarker {
  constructor(readonly what: number | "deopt") {
    super();
  }
  eq(other: Badge) {
    return other.what === this.what;
  }
  toDOM() {
    return this.what === "deopt"
      ? element("span", "chip deopt", "", "A guard has failed on this line")
      : element("span", `chip tier-${this.what}`, `T${this.what}`, `This has tier ${this.what} code`);
  }
}

class ErrorNote extends WidgetType {
  constructor(readonly message: string) {
    super();
  }
  eq(other: ErrorNote) {
    return other.message === this.message;
  }
  toDOM() {
    return element("div", "error-note", this.message);
  }
}

function decorate(doc: Text, { current, linked, pausedLine, error }: Marks) {
  const ranges: Range<Decoration>[] = [];
  const mark = (span: Span | undefined, name: string) => {
    const line = lineOf(doc, span?.line);
    if (!span || !line) return;
    const [from, to] = rangeInLine(line.text, span);
    if (from < to) ranges.push(Decoration.mark({ class: name }).range(line.from + from, line.from + to));
  };
  mark(current, `mark-event ${current?.kind === "deopt" ? "failed" : ""}`);
  mark(linked, "mark-linked");
  mark(error, "mark-error");

  const paused = lineOf(doc, pausedLine);
  if (paused) ranges.push(Decoration.line({ class: "paused-line" }).range(paused.from));
  const failed = lineOf(doc, error?.line);
  if (failed && error?.message) {
    const widget = new ErrorNote(error.message);
    ranges.push(Decoration.widget({ widget, block: true, side: 1 }).range(failed.to));
  }
  return Decoration.set(ranges, true);
}

/** The editor extension that draws marks. */
export const marks = [
  field,
  EditorView.decorations.compute([field, "doc"], (state) => decorate(state.doc, state.field(field))),
  gutter({
    class: "badges",
    markers: ({ state }) =>
      RangeSet.of(
        [...state.field(field).badges].flatMap(([number, what]) => {
          const line = lineOf(state.doc, number);
          return line ? new Badge(what).range(line.from) : [];
        }),
        true,
      ),
  }),
];

const focusOf = (marks: Marks) =>
  marks.linked?.line ?? marks.pausedLine ?? marks.current?.line ?? marks.error?.line;

/** Replaces the marks, and brings the newest into view. */
export function showMarks(view: EditorView, next: Marks) {
  const moved = focusOf(next) !== focusOf(view.state.field(field));
  view.dispatch({ effects: setMarks.of(next) });
  const line = lineOf(view.state.doc, focusOf(next));
  if (!moved || !line) return;

  // The editor's own scrollIntoView would also move the page, away from the story.
  const { top, bottom } = view.lineBlockAt(line.from);
  const box = view.scrollDOM;
  if (top < box.scrollTop || bottom + view.defaultLineHeight > box.scrollTop + box.clientHeight)
    box.scrollTop = top - box.clientHeight / 3;
}
