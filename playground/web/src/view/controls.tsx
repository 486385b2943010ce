import type { Run } from "../model/run";
import type { Store } from "../model/store";
import { duration, number } from "../model/words";
import { eventKinds, type Outcome } from "../protocol.gen";
import { Icon, type IconName } from "./parts";

interface Command {
  name: string;
  icon: IconName;
  /** As aria-keyshortcuts writes it. */
  key?: string;
  enabled: boolean;
  act(): void;
}

function commands(store: Store): Command[] {
  const run = store.run.value;
  return [
    { name: "Run", icon: "run", key: "Control+Enter", enabled: true, act: () => store.start() },
    run?.paused.value
      ? { name: "Resume", icon: "run", key: "F8", enabled: true, act: () => store.resume() }
      : { name: "Pause", icon: "pause", key: "F8", enabled: !!run?.running.value, act: () => run?.pause() },
    {
      name: "Stop",
      icon: "stop",
      key: "Shift+F8",
      enabled: !!run && !run.ended.value,
      act: () => run?.stop(),
    },
    { name: "Step from start", icon: "restart", enabled: true, act: () => store.start(eventKinds) },
    {
      name: "Previous event",
      icon: "previous",
      key: "Shift+F9",
      enabled: store.events.value.length > 0 && store.moment.value !== 1,
      act: () => store.previous(),
    },
    { name: "Next event", icon: "next", key: "F9", enabled: store.hasNext(), act: () => store.next() },
    {
      name: "Next deopt",
      icon: "deopt",
      key: "Control+F9",
      enabled: store.hasNext(["deopt"]),
      act: () => store.next(["deopt"]),
    },
  ];
}

/** Returns a listener that runs the command whose key was pressed. */
export const shortcuts = (store: Store) => (event: KeyboardEvent) => {
  const key =
    (event.ctrlKey || event.metaKey ? "Control+" : "") + (event.shiftKey ? "Shift+" : "") + event.key;
  const command = commands(store).find((candidate) => candidate.key === key);
  if (!command) return;
  event.preventDefault();
  event.stopPropagation();
  if (command.enabled) command.act();
};

export function Controls({ store }: { store: Store }) {
  const total = store.events.value.length;
  return (
    <section class="controls" aria-label="Controls">
      {commands(store).map(({ name, icon, key, enabled, act }, index) => (
        // A disabled button would lose the keyboard's focus in the middle of stepping.
        <button
          key={index}
          type="button"
          class={index === 0 ? "primary" : undefined}
          aria-disabled={!enabled}
          aria-keyshortcuts={key}
          title={key}
          onClick={enabled ? act : undefined}
        >
          <Icon name={icon} />
          {name}
        </button>
      ))}
      <div class="state">
        <Status run={store.run.value} />
        {total > 0 && (
          <span class="position">
            {store.moment.value ? number(store.moment.value) : "–"} / {number(total)}
          </span>
        )}
      </div>
    </section>
  );
}

const outcomes: Record<Outcome, string> = {
  finished: "Finished",
  stopped: "Stopped",
  error: "Error",
  limit: "Limit passed",
  refused: "Not run",
  crashed: "Failed",
};

function Status({ run }: { run: Run | undefined }) {
  const outcome = run?.ended.value?.outcome;
  const live = run?.paused.value ? "Paused" : run ? "Running" : "Ready";
  return (
    <>
      <span class={`status ${outcome ?? live.toLowerCase()}`} role="status">
        {outcome ? outcomes[outcome] : live}
      </span>
      {!!run?.clock.value && <span class="quiet">{duration(run.clock.value)}</span>}
    </>
  );
}
