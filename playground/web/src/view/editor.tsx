import { defaultKeymap, history, historyKeymap, indentWithTab, isolateHistory } from "@codemirror/commands";
import { bracketMatching, indentOnInput, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { computed, effect } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isLive } from "../model/history";
import type { Store } from "../model/store";
import { type Marks, marks, showMarks } from "./marks";

export function Editor({ store }: { store: Store }) {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => (parent.current ? mount(store, parent.current) : undefined), [store]);
  return (
    <section class="editor panel" aria-label="Program">
      <div class="bar">
        <h2>{store.catalog.chunk}</h2>
        <span class="quiet hint">Esc, then Tab, leaves the editor</span>
      </div>
      <div class="source" ref={parent} />
    </section>
  );
}

/** Creates the editor and ties it to the store. Returns a function that undoes that. */
function mount(store: Store, parent: HTMLElement) {
  const view = new EditorView({
    parent,
    doc: store.source.peek(),
    extensions: [
      lineNumbers(),
      marks,
      history(),
      indentOnInput(),
      bracketMatching(),
      StreamLanguage.define(lua),
      syntaxHighlighting(classHighlighter),
      keymap.of([...defaultKeymap, ...historyKeymap, indentWithTab]),
      EditorView.contentAttributes.of({ "aria-label": "Lua source", tabindex: "0" }),
      EditorView.updateListener.of(({ state, docChanged, selectionSet }) => {
        if (docChanged) store.source.value = state.doc.toString();
        if (!selectionSet) return;
        const { head } = state.selection.main;
        const line = state.doc.lineAt(head);
        store.caret.value = { line: line.number, col: [...line.text.slice(0, head - line.from)].length + 1 };
      }),
    ],
  });
  const current = computed(() => marksOf(store));
  const stop = effect(() => {
    if (store.source.value !== view.state.doc.toString()) {
      view.dispatch({
        changes: { from: 0, to: view.state.doc.length, insert: store.source.value },
        annotations: isolateHistory.of("full"),
      });
      view.scrollDOM.scrollTo(0, 0);
    }
    showMarks(view, current.value);
  });
  return () => {
    stop();
    view.destroy();
  };
}

/** What the run says about the source, at the selected moment. */
function marksOf(store: Store): Marks {
  const result: Marks = { badges: new Map() };
  const run = store.run.value;
  if (!run || store.edited.value) return result;

  const events = run.events.value;
  const moment = store.moment.value || events.length;
  for (const at of run.history.value.milestones) {
    const event = events[at - 1];
    if (at > moment || !event?.line || !store.inProgram(event)) continue;
    const code = event.kind === "compile" && run.history.value.codes.get(event.code);
    if (event.kind === "deopt") result.badges.set(event.line, "deopt");
    else if (code && isLive(code, moment)) result.badges.set(event.line, code.compile.tier);
  }

  const event = store.event.value;
  if (event && store.inProgram(event)) result.current = event;
  const paused = run.paused.value;
  if (paused && !paused.at_event && moment === events.length) result.pausedLine = paused.stack?.[0]?.line;
  result.linked = store.linked.value;
  result.error = run.ended.value;
  return result;
}
