// Small pieces that several views use.

import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import type { TraceEvent } from "../protocol.gen";

/** Returns where an arrow, Home or End key moves a selection between 0 and `last`. */
export function moveByKey(event: KeyboardEvent, at: number, last: number, axis: "x" | "y") {
  const [back, forward] = axis === "x" ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
  const to = { [back]: at - 1, [forward]: at + 1, Home: 0, End: last }[event.key];
  if (to === undefined || event.altKey) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(last, to));
}

export function Tabs<Name extends string>(props: {
  names: Name[];
  selected: Signal<Name>;
  children: ComponentChildren;
}) {
  const { names, selected } = props;
  const id = useId();
  const onKeyDown = (event: KeyboardEvent) => {
    const name = names[moveByKey(event, names.indexOf(selected.value), names.length - 1, "x") ?? -1];
    if (!name) return;
    selected.value = name;
    document.getElementById(id + name)?.focus();
  };
  return (
    <>
      <div class="bar" role="tablist" onKeyDown={onKeyDown}>
        {names.map((name) => (
          <button
            key={name}
            id={id + name}
            type="button"
            role="tab"
            aria-selected={name === selected.value}
            tabIndex={name === selected.value ? 0 : -1}
            onClick={() => (selected.value = name)}
          >
            {name}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-labelledby={id + selected.value}>
        {props.children}
      </div>
    </>
  );
}

/** A row of radio buttons that looks like one switch. */
export function Choice<Value extends string | number>(props: {
  label: string;
  choices: [value: Value, text: string][];
  value: Value;
  onChange: (value: Value) => void;
}) {
  const name = useId();
  return (
    <div class="choice" role="radiogroup" aria-label={props.label}>
      {props.choices.map(([value, text]) => (
        <label key={value}>
          <input
            type="radio"
            name={name}
            value={value}
            checked={value === props.value}
            onChange={() => props.onChange(value)}
          />
          {text}
        </label>
      ))}
    </div>
  );
}

const icons = {
  run: "M4.5 2.5v11l9-5.5z",
  pause: "M3.5 3h3v10h-3zm6 0h3v10h-3z",
  stop: "M3.5 3.5h9v9h-9z",
  restart: "M8 1v2.2a5.5 5.5 0 1 1-5.5 5.5h2A3.5 3.5 0 1 0 8 5.2v2.2L3.8 4.2z",
  previous: "M3 3h2v10H3zm10 0v10L6 8z",
  next: "M11 3h2v10h-2zM3 3v10l7-5z",
  deopt: "M9.5 1 3 9h4l-.5 6L13 7H9z",
  theme: "M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1zm0 1.5v11a5.5 5.5 0 0 1 0-11z",
  close: "m4 2.9 4 4 4-4L13.1 4l-4 4 4 4-1.1 1.1-4-4-4 4L2.9 12l4-4-4-4z",
};

export type IconName = keyof typeof icons;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={icons[name]} fill-rule="evenodd" />
  </svg>
);

/** The sign of an event, alike in the story and on the timeline. Its shape says as much as its colour. */
export function Glyph({ event }: { event: TraceEvent }) {
  if (event.kind === "compile") {
    return (
      <span class={`glyph tier-${event.tier}`} aria-hidden="true">
        {event.tier}
      </span>
    );
  }
  const signs = {
    feedback: "•",
    inline: "⊂",
    osr: "↑",
    deopt: "",
    invalidate: "×",
    bailout: "!",
    offload: "»",
    profile: "Σ",
    exits: "Σ",
  };
  return (
    <span class={`glyph ${event.kind}`} aria-hidden="true">
      {signs[event.kind]}
    </span>
  );
}
