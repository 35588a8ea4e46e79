import { useState } from 'preact/hooks';
import { type ApiError, toApiError } from './api.js';
import { refreshResources } from './use-resource.js';

export interface Action {
  isRunning: boolean;
  error?: ApiError;
  run: (work: () => Promise<unknown>) => void;
}

/** Runs a request that a person started. The screen reloads afterwards, since a failure may also have changed it. */
export function useAction({ refreshes = true } = {}): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ isRunning: false });
  const runWork = async (work: () => Promise<unknown>): Promise<void> => {
    setState({ isRunning: true });
    const error = await work().then(() => undefined, toApiError);
    setState({ isRunning: false, error });
    if (refreshes) refreshResources();
  };
  return { ...state, run: (work) => void runWork(work) };
}
