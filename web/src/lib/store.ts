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

/** Undefined if the storage is blocked or full. */
export function withStorage<T>(action: (storage: Storage) => T): T | undefined {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}

/** A store that this browser remembers, and shares between its tabs. Failing that, it lasts as long as the page. */
export function createSetting(name: string, fallback: string): Store<string> {
  const key = `tarry.${name}`;
  const store = createStore(withStorage((storage) => storage.getItem(key)) ?? fallback);
  store.subscribe(() => withStorage((storage) => storage.setItem(key, store.get())));
  addEventListener("storage", (event) => event.key === key && store.set(event.newValue ?? fallback));
  return store;
}

export const useStore = <T>(store: Store<T>): T => useSyncExternalStore(store.subscribe, store.get);
