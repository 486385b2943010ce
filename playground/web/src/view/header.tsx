import type { Store } from "../model/store";
import { Options } from "./options";
import { Choice, Icon } from "./parts";

export function Header({ store }: { store: Store }) {
  const { catalog } = store;
  const switchTheme = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    store.theme.value = (store.theme.value || system) === "dark" ? "light" : "dark";
  };
  return (
    <header>
      <h1>
        <img src="icon.svg" alt="" width="26" height="26" />
        Moonglass
      </h1>
      <nav aria-label="Lessons and examples">
        <Menu
          label="Lessons"
          items={catalog.lessons}
          onPick={(lesson) => (store.lesson.value = lesson.name)}
        />
        <Menu label="Examples" items={catalog.examples} onPick={(example) => store.load(example.source)} />
      </nav>
      <div class="target">
        <span class="quiet">Target</span>
        <Choice
          label="Target"
          choices={catalog.targets.map((target) => [target, target])}
          value={store.target.value}
          onChange={(target) => (store.target.value = target)}
        />
      </div>
      <Options store={store} />
      <button
        type="button"
        class="plain theme"
        aria-label="Switch between light and dark"
        onClick={switchTheme}
      >
        <Icon name="theme" />
      </button>
    </header>
  );
}

function Menu<Item extends { title: string }>(props: {
  label: string;
  items: Item[];
  onPick: (item: Item) => void;
}) {
  const id = `menu-${props.label}`;
  return (
    <div class="menu">
      <button type="button" class="plain" popovertarget={id}>
        {props.label}
      </button>
      <div id={id} popover="auto">
        {props.items.map((item) => (
          <button
            key={item.title}
            type="button"
            class="plain"
            popovertarget={id}
            onClick={() => props.onPick(item)}
          >
            {item.title}
          </button>
        ))}
      </div>
    </div>
  );
}
