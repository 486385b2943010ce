import { batch } from "@preact/signals";
import { useRef } from "preact/hooks";
import { type Store, topTier } from "../model/store";
import type { OptionInfo } from "../protocol.gen";
import { Choice, Icon } from "./parts";

/** A button, and the dialog that it opens, with a control for each row of the engine's option table. */
export function Options({ store }: { store: Store }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const changes = Object.keys(store.options.value).length + Number(store.maxTier.value !== topTier);
  const reset = () =>
    batch(() => {
      store.options.value = {};
      store.maxTier.value = topTier;
    });
  return (
    <>
      <button type="button" aria-label="Options" onClick={() => dialog.current?.showModal()}>
        Options{changes > 0 && <span class="badge">{changes}</span>}
      </button>
      <dialog ref={dialog} aria-label="Engine options">
        <form method="dialog">
          <div class="bar">
            <h2>Engine options</h2>
            <button type="submit" class="plain" aria-label="Close" formnovalidate>
              <Icon name="close" />
            </button>
          </div>
          <div class="options">
            <div class={store.maxTier.value === topTier ? "option" : "option changed"}>
              <b>Highest tier</b>
              <Choice
                label="Highest tier"
                choices={[0, 1, 2].map((tier) => [tier, String(tier)])}
                value={store.maxTier.value}
                onChange={(tier) => (store.maxTier.value = tier)}
              />
              <p>With 0, the interpreter runs everything.</p>
            </div>
            {store.catalog.options.map((option) => (
              <Option key={option.name} store={store} option={option} />
            ))}
          </div>
          <div class="bar">
            <span class="quiet">Changes apply to the next run.</span>
            <button type="button" onClick={reset}>
              Reset
            </button>
            <button type="submit" class="primary">
              Done
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}

function Option({ store, option }: { store: Store; option: OptionInfo }) {
  const { [option.name]: chosen, ...others } = store.options.value;
  const value = chosen ?? option.default;
  const set = (to: string) => {
    store.options.value = to === option.default || to === "" ? others : { ...others, [option.name]: to };
  };
  return (
    <div class={chosen === undefined ? "option" : "option changed"}>
      <code>{option.name}</code>
      {option.values?.length ? (
        <Choice label={option.name} choices={option.values.map((v) => [v, v])} value={value} onChange={set} />
      ) : (
        <input
          type="number"
          aria-label={option.name}
          min={option.min}
          max={option.max}
          value={value}
          onChange={(event) => set(event.currentTarget.value)}
        />
      )}
      <p>
        {option.help}
        {chosen !== undefined && ` (Default: ${option.default}.)`}
      </p>
    </div>
  );
}
