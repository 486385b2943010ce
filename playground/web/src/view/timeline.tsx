// The timeline: a lane for each function, coloured by its tier.
//
// A JIT does most of its work in the first milliseconds, so on a true time axis all
// the events stand in a heap at the left. The default axis therefore spaces events
// evenly, with more room after those that change which code runs.

import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { isMilestone, type Lane } from "../model/history";
import type { Run } from "../model/run";
import type { Store } from "../model/store";
import { count, headline, tierName } from "../model/words";
import type { TraceEvent } from "../protocol.gen";
import { Choice, Glyph, moveByKey } from "./parts";

const mostLanes = 40;
/** A lane draws at most one mark of a kind in each of this many columns. */
const columns = 300;

type Axis = "events" | "time";

/** Returns the place of each moment, as a percentage of the width. */
function layOut(events: TraceEvent[], axis: Axis, clock: number) {
  if (axis === "time") return [0, ...events.map((event) => 1 + (98 * event.at_ns) / clock)];
  const places = [0];
  let next = 1;
  events.forEach((event, index) => {
    places.push(next);
    next += isMilestone(event, events[index - 1]) ? 5 : 1;
  });
  // While there are few events, each new one makes the lanes longer.
  return places.map((place) => (100 * place) / Math.max(next + 4, 40));
}

export function Timeline({ store }: { store: Store }) {
  const axis = useSignal<Axis>("events");
  const run = store.run.value;
  return (
    <section class="timeline" aria-label="Timeline">
      {run?.events.value.length ? (
        <Lanes store={store} run={run} axis={axis.value} />
      ) : (
        <p class="empty quiet">Each function gets a lane here, which shows the tier that it runs in.</p>
      )}
      <div class="legend">
        {[0, 1, 2].map((tier) => (
          <span key={tier}>
            <span class={`chip tier-${tier}`}>T{tier}</span> {tierName(tier)}
          </span>
        ))}
        <span>
          <span class="tick" /> other events
        </span>
        <Choice<Axis>
          label="Axis"
          choices={[
            ["events", "By event"],
            ["time", "By time"],
          ]}
          value={axis.value}
          onChange={(to) => (axis.value = to)}
        />
      </div>
    </section>
  );
}

function Lanes({ store, run, axis }: { store: Store; run: Run; axis: Axis }) {
  const events = run.events.value;
  const history = run.history.value;
  const clock = axis === "time" ? run.clock.value : 0;
  const places = useMemo(() => layOut(events, axis, clock), [events, axis, clock]);
  const end = run.paused.value && axis === "events" ? Math.min(100, (places.at(-1) ?? 0) + 4) : 100;
  const shown = useMemo(() => {
    const compiledFirst = history.lanes.toSorted((a, b) => Number(!a.codes.length) - Number(!b.codes.length));
    return compiledFirst.slice(0, mostLanes);
  }, [history]);
  const moment = store.moment.value;
  const event = store.event.value;

  const seek = (pointer: PointerEvent) => {
    if (pointer.buttons !== 1) return;
    const { left, width } = (pointer.currentTarget as HTMLElement).getBoundingClientRect();
    const x = (100 * (pointer.clientX - left)) / width;
    const distance = (at: number) => Math.abs((places[at] ?? 0) - x);
    const nearest = events.reduce(
      (best, _, index) => (distance(index + 1) < distance(best) ? index + 1 : best),
      1,
    );
    const mark = (pointer.target as HTMLElement).closest<HTMLElement>("[data-moment]");
    store.moment.value = Number(mark?.dataset.moment ?? nearest);
  };
  return (
    <div class="lanes">
      <ul>
        {shown.map((lane) => (
          <li key={lane.id} title={lane.name}>
            {lane.name}
            <span class="unseen">: {lane.stretches.map(({ tier }) => tierName(tier)).join(", ")}</span>
          </li>
        ))}
      </ul>
      <div
        class="tracks"
        role="slider"
        tabIndex={0}
        aria-label="Event"
        aria-valuemin={0}
        aria-valuemax={events.length}
        aria-valuenow={moment}
        aria-valuetext={event ? headline(event, history) : "The whole run"}
        onPointerDown={seek}
        onPointerMove={seek}
        onKeyDown={(key) => (store.moment.value = moveByKey(key, moment, events.length, "x") ?? moment)}
      >
        {shown.map((lane) => (
          <Track key={lane.id} run={run} lane={lane} places={places} end={end} />
        ))}
        {event && <div class="playhead" style={{ left: `${places[moment]}%` }} />}
      </div>
      {history.lanes.length > mostLanes && (
        <p class="quiet">and {count(history.lanes.length - mostLanes, "more function")}</p>
      )}
    </div>
  );
}

function Track({ run, lane, places, end }: { run: Run; lane: Lane; places: number[]; end: number }) {
  const events = run.events.value;
  const marks = new Map<string, number>();
  for (const at of lane.moments) {
    marks.set(`${events[at - 1]?.kind}${Math.round(((places[at] ?? 0) * columns) / 100)}`, at);
  }
  return (
    <div class="track">
      {lane.stretches.map(({ from, tier }, index) => {
        const left = places[from] ?? 0;
        const right = places[lane.stretches[index + 1]?.from ?? -1] ?? end;
        return (
          <div
            key={index}
            class={`stretch tier-${tier}`}
            style={{ left: `${left}%`, width: `${right - left}%` }}
          >
            <span>{tierName(tier)}</span>
          </div>
        );
      })}
      {[...marks.values()].map((at) => {
        const event = events[at - 1];
        return (
          event && (
            <div
              key={at}
              class={`spot ${event.kind}`}
              data-moment={at}
              title={headline(event, run.history.value)}
              style={{ left: `${places[at]}%` }}
            >
              {isMilestone(event, events[at - 2]) ? <Glyph event={event} /> : <span class="tick" />}
            </div>
          )
        );
      })}
    </div>
  );
}
