/** A place in the source. Lines and columns start at 1, and columns count code points. */
export interface Span {
  line?: number;
  col?: number;
  end_line?: number;
  end_col?: number;
}

/** Returns the index, in UTF-16 units, at which a column starts in the text of its line. */
export const indexOfColumn = (text: string, col: number) => [...text].slice(0, col - 1).join("").length;

/** Returns the part of its first line that a span covers, or with no extent, the line's text. */
export function rangeInLine(text: string, span: Span): [from: number, to: number] {
  const from = span.col ? indexOfColumn(text, span.col) : text.length - text.trimStart().length;
  const to = span.end_line === span.line && span.end_col ? indexOfColumn(text, span.end_col) : text.length;
  return [from, Math.max(from, to)];
}

export const sameSpan = (a: Span, b: Span) =>
  a.line === b.line && a.col === b.col && a.end_line === b.end_line && a.end_col === b.end_col;

/** Returns the narrowest of the spans that begin on a place's line and cover it. */
export function narrowest(spans: Span[], line: number, col: number): Span | undefined {
  const end = (span: Span) => (span.end_line === line ? (span.end_col ?? 0) : Number.MAX_SAFE_INTEGER);
  const width = (span: Span) => end(span) - (span.col ?? 0);
  return spans
    .filter((span) => span.line === line && (span.col ?? 0) <= col && col <= end(span))
    .sort((a, b) => width(a) - width(b))[0];
}
