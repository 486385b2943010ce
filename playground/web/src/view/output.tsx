import { useLayoutEffect, useRef } from "preact/hooks";
import type { Store } from "../model/store";

export function Output({ store }: { store: Store }) {
  const run = store.run.value;
  const output = run?.output.value;
  const ended = run?.ended.value;
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => box.current?.scrollTo({ top: box.current.scrollHeight }), [output, ended]);

  const expected = ended?.outcome === "finished" || ended?.outcome === "stopped";
  return (
    <section class="output panel" aria-label="Output">
      <div class="bar">
        <h2>Output</h2>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: long output must scroll by keyboard. */}
      <div class="scroller" ref={box} tabIndex={0}>
        {output && <pre>{output}</pre>}
        {ended?.message && (
          <div class={expected ? "notice" : "notice bad"} role="alert">
            <b>{ended.message}</b>
            {ended.traceback && (
              <details>
                <summary>Traceback</summary>
                <pre>{ended.traceback}</pre>
              </details>
            )}
          </div>
        )}
        {!output && !ended?.message && (
          <p class="quiet">
            {ended ? "The program printed nothing." : "What the program prints appears here."}
          </p>
        )}
      </div>
    </section>
  );
}
