import { useLayoutEffect } from "preact/hooks";
import type { Store } from "../model/store";
import { CodePane } from "./code";
import { Controls, shortcuts } from "./controls";
import { Editor } from "./editor";
import { Header } from "./header";
import { LessonPane } from "./lesson";
import { Output } from "./output";
import { Tabs } from "./parts";
import { Story } from "./story";
import { Timeline } from "./timeline";

export function App({ store }: { store: Store }) {
  useLayoutEffect(
    () => store.theme.subscribe((theme) => (document.documentElement.style.colorScheme = theme)),
    [store],
  );
  useLayoutEffect(() => {
    // Capturing keeps the editor from taking these keys first.
    const listener = shortcuts(store);
    addEventListener("keydown", listener, true);
    return () => removeEventListener("keydown", listener, true);
  }, [store]);

  return (
    <>
      <Header store={store} />
      <main>
        <LessonPane store={store} />
        <Editor store={store} />
        <Output store={store} />
        <Controls store={store} />
        <Timeline store={store} />
        <Inspector store={store} />
      </main>
    </>
  );
}

const panes = { Story, Code: CodePane };

function Inspector({ store }: { store: Store }) {
  const Pane = panes[store.pane.value];
  return (
    <section class="inspector panel" aria-label="Inspector">
      <Tabs names={["Story", "Code"]} selected={store.pane}>
        <Pane store={store} />
      </Tabs>
    </section>
  );
}
