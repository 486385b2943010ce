import { effect, type Signal } from "@preact/signals";
import type { Store } from "./store";

/** Restores the program and the settings of the last visit, and saves every change to them. */
export function keepDraft(store: Store) {
  const { catalog } = store;
  // On a narrow screen a lesson would push the program out of sight.
  if (matchMedia("(min-width: 1100px)").matches) store.lesson.value = catalog.lessons[0]?.name ?? "";

  keep("source", store.source);
  keep("target", store.target, (target) => catalog.targets.includes(target));
  keep("max-tier", store.maxTier);
  keep("options", store.options, (options) =>
    Object.keys(options).every((name) => catalog.options.some((option) => option.name === name)),
  );
  keep("lesson", store.lesson);
  keep("theme", store.theme);
}

function keep<T>(name: string, setting: Signal<T>, usable = (_: T) => true) {
  const key = `moonglass.${name}`;
  try {
    const saved = JSON.parse(localStorage.getItem(key) ?? "");
    if (typeof saved === typeof setting.value && usable(saved)) setting.value = saved;
  } catch {
    // Nothing readable was saved, so the default stands.
  }
  // A default is not saved: it may change with the next version, or the next screen.
  const initial = setting.value;
  let changed = false;
  effect(() => {
    changed = setting.value !== initial || changed;
    try {
      if (changed) localStorage.setItem(key, JSON.stringify(setting.value));
    } catch {
      // Storage is full or forbidden. The page works without it.
    }
  });
}
