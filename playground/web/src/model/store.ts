import { batch, computed, signal } from "@preact/signals";
import { type Catalog, eventKinds, type TraceEvent } from "../protocol.gen";
import { Run } from "./run";
import type { Span } from "./span";
import type { Transport } from "./transport";

export type Pane = "Story" | "Code";

export const topTier = 2;

/** All that one playground shows. Views read these signals, and keep little of their own. */
export class Store {
  readonly source = signal("");
  readonly target = signal("");
  readonly maxTier = signal(topTier);
  /** The options that differ from their defaults. */
  readonly options = signal<Record<string, string>>({});
  /** The name of the open lesson, or "". */
  readonly lesson = signal("");
  /** "light", "dark", or "" to follow the system. */
  readonly theme = signal("");

  readonly run = signal<Run | undefined>(undefined);
  /** The selection that drives every pane: the number of an event, or 0 for the whole run. */
  readonly moment = signal(0);
  readonly pane = signal<Pane>("Story");
  /** The form in which the Code pane shows a compile. */
  readonly stage = signal("ir");
  /** The expression behind the line of a listing that is pointed at. */
  readonly linked = signal<Span | undefined>(undefined);
  /** Where the editor's caret was put, if that was since the selection last moved. */
  readonly caret = signal<{ line: number; col: number } | undefined>(undefined);

  readonly events = computed(() => this.run.value?.events.value ?? []);
  readonly event = computed<TraceEvent | undefined>(() => this.events.value[this.moment.value - 1]);
  /** Whether places in the run are no longer places in the editor. */
  readonly edited = computed(() => this.run.value?.start.source !== this.source.value);
  /** Whether there is no run of what the editor and the settings now say. */
  readonly outdated = computed(() => {
    const start = this.run.value?.start;
    return (
      this.edited.value ||
      start?.target !== this.target.value ||
      start.max_tier !== this.maxTier.value ||
      JSON.stringify(start.options) !== JSON.stringify(this.options.value)
    );
  });

  constructor(
    readonly catalog: Catalog,
    private readonly transport: Transport,
  ) {
    this.source.value = catalog.examples[0]?.source ?? "";
    this.target.value = catalog.targets[0] ?? "";
    this.moment.subscribe(() => (this.caret.value = undefined));
  }

  /** Puts another program in the editor. Undo brings the old one back. */
  load(source: string, options: Record<string, string> = {}) {
    batch(() => {
      this.replaceRun(undefined);
      this.source.value = source;
      this.options.value = options;
      this.maxTier.value = topTier;
      this.pane.value = "Story";
    });
  }

  /** Starts a new run, which pauses at the first event of one of the given kinds. */
  start(until: string[] = []) {
    const start = {
      source: this.source.value,
      target: this.target.value,
      max_tier: this.maxTier.value,
      options: this.options.value,
      until,
    };
    this.replaceRun(
      new Run(start, this.transport, (run) => {
        this.moment.value = run.paused.value ? run.events.value.length : 0;
      }),
    );
  }

  resume() {
    this.moment.value = 0;
    this.run.value?.resume([]);
  }

  /** Goes to the next event of some kinds: in the record if it is there, else in the engine. */
  next(kinds: string[] = eventKinds) {
    const run = this.run.value;
    const recorded = this.nextRecorded(kinds);
    if (!run || this.outdated.value) this.start(kinds);
    else if (recorded) this.moment.value = recorded;
    else if (!run.ended.value) run.resume(kinds);
  }

  hasNext(kinds: string[] = eventKinds) {
    return this.outdated.value || !this.run.value?.ended.value || this.nextRecorded(kinds) > 0;
  }

  /** Goes back one event. Before the first comes the whole run, and before that, the last. */
  previous() {
    this.moment.value = this.moment.value ? this.moment.value - 1 : this.events.value.length;
  }

  /** Reports whether an event's place is in the program itself, not in a string that it loaded. */
  inProgram(event: TraceEvent) {
    return event.chunk === this.catalog.chunk && !!event.line;
  }

  private nextRecorded(kinds: string[]) {
    const after = this.moment.value;
    return 1 + this.events.value.findIndex((event, index) => index >= after && kinds.includes(event.kind));
  }

  private replaceRun(run: Run | undefined) {
    this.run.value?.close();
    batch(() => {
      this.run.value = run;
      this.moment.value = 0;
    });
  }
}
