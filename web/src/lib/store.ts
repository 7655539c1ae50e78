import { useSyncExternalStore } from "react";

export interface Store<T> {
  get: () => T;
  set: (value: T) => void;
  subscribe: (listener: () => void) => () => void;
}

/** A value that lives outside of any component. */
export function createStore<T>(value: T): Store<T> {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      listeners.forEach((listener) => listener());
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** A store that this browser remembers, and shares between its tabs. */
export function createSetting(name: string, fallback: string): Store<string> {
  const key = `tarry.${name}`;
  const store = createStore(fallback);
  try {
    store.set(localStorage.getItem(key) ?? fallback);
    store.subscribe(() => localStorage.setItem(key, store.get()));
    addEventListener("storage", (event) => event.key === key && store.set(event.newValue ?? fallback));
  } catch {
    // Storage is blocked, so the setting lasts as long as the page.
  }
  return store;
}

export const useStore = <T>(store: Store<T>): T => useSyncExternalStore(store.subscribe, store.get);
