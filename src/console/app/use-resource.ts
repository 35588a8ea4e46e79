import { useEffect, useState } from 'preact/hooks';
import { type ApiError, getJson, toApiError } from './api.js';

export const POLL_INTERVAL_MS = { fast: 4000, slow: 30_000, never: Infinity };
const REFRESH_EVENT = 'hq-refresh';

/** After a failure, `data` is the last that loaded. */
export interface Resource<Data> {
  data?: Data;
  loadedAt?: string;
  error?: ApiError;
}

/** Reloads everything on the screen now. */
export function refreshResources(): void {
  document.dispatchEvent(new Event(REFRESH_EVENT));
}

/** Loads whenever `key` changes, and again every `intervalMs` while the tab is visible. */
export function useResource<Data>(
  key: string,
  load: () => Promise<Data>,
  intervalMs: number,
): Resource<Data> {
  const [state, setState] = useState<Resource<Data> & { key?: string }>({});
  useEffect(() => {
    const listeners = new AbortController();
    let timer: number | undefined;
    let requestCount = 0;
    const reload = async (): Promise<void> => {
      clearTimeout(timer);
      if (document.hidden && requestCount > 0) return;
      const requestNumber = ++requestCount;
      const update = await load().then(
        (data) => ({ data, loadedAt: new Date().toISOString(), error: undefined }),
        (error: unknown) => ({ error: toApiError(error) }),
      );
      if (listeners.signal.aborted || requestNumber !== requestCount) return;
      setState((previous) => ({ ...(previous.key === key && previous), ...update, key }));
      if (intervalMs < Infinity) timer = window.setTimeout(startReload, intervalMs);
    };
    const startReload = (): void => void reload();
    for (const type of intervalMs < Infinity ? [REFRESH_EVENT, 'visibilitychange'] : [REFRESH_EVENT])
      document.addEventListener(type, startReload, { signal: listeners.signal });
    startReload();
    return () => {
      listeners.abort();
      clearTimeout(timer);
    };
  }, [key, intervalMs]);
  return state.key === key ? state : {};
}

export function useJson<Data>(path: string, intervalMs = POLL_INTERVAL_MS.fast): Resource<Data> {
  return useResource(path, () => getJson<Data>(path), intervalMs);
}
