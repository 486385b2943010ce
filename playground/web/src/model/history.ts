// From a list of events to the life of each function.
//
// The engine reports changes, not states. A function's tier at some moment is that of
// its best code that has been compiled and not yet thrown away. A "moment" is a number
// of events: moment 3 is just after the third, and moment 0 is the start.

import type { Compile, TraceEvent } from "../protocol.gen";

/** A piece of compiled code, and when it could be used. */
export interface Code {
  compile: Compile;
  from: number;
  until: number;
}

/** A function stays in a tier from a moment until its next stretch. */
export interface Stretch {
  from: number;
  tier: number;
}

export interface Lane {
  id: number;
  name: string;
  codes: Code[];
  stretches: Stretch[];
  moments: number[];
}

export interface History {
  lanes: Lane[];
  codes: Map<number, Code>;
  /** The moments of the events that changed which code runs. */
  milestones: number[];
}

export function isMilestone(event: TraceEvent, before: TraceEvent | undefined) {
  // The code of a failed guard is thrown away at once, and that is no further news.
  if (event.kind === "invalidate") return before?.kind !== "deopt" || before.code !== event.code;
  return event.kind !== "feedback" && event.kind !== "inline";
}

export const isLive = (code: Code, moment: number) => code.from <= moment && moment < code.until;

const discardsCode = (event: TraceEvent) =>
  event.kind === "invalidate" || (event.kind === "deopt" && event.action !== "none");

export function summarize(events: TraceEvent[]): History {
  const lanes = new Map<number, Lane>();
  const codes = new Map<number, Code>();
  const milestones: number[] = [];
  const laneOf = (event: TraceEvent, moment: number) => {
    const id = event.fn_id ?? 0;
    let lane = lanes.get(id);
    if (!lane) {
      lane = { id, name: event.fn ?? "?", codes: [], stretches: [{ from: moment, tier: 0 }], moments: [] };
      lanes.set(id, lane);
    }
    return lane;
  };

  events.forEach((event, index) => {
    const moment = index + 1;
    if (event.kind === "compile") codes.set(event.code, { compile: event, from: moment, until: Infinity });
    const code = "code" in event ? codes.get(event.code ?? 0) : undefined;
    // A guard in an inlined callee names the callee, but it is the caller's code that fails.
    const lane = laneOf(code?.compile ?? event, moment);
    lane.moments.push(moment);
    if (isMilestone(event, events[index - 1])) milestones.push(moment);
    if (!code) return;

    if (event.kind === "compile") lane.codes.push(code);
    if (discardsCode(event)) code.until = Math.min(code.until, moment);
    const tier = Math.max(0, ...lane.codes.filter((c) => isLive(c, moment)).map((c) => c.compile.tier));
    if (tier !== lane.stretches.at(-1)?.tier) lane.stretches.push({ from: moment, tier });
  });
  return { lanes: [...lanes.values()], codes, milestones };
}
