import type { SandboxClock } from '../../clock.js';
import { HetznerError } from '../hetzner-error.js';
import { formatApiTime } from './records.js';

const UNPOLLED_ACTION_TIMEOUT_MS = 60_000;

export interface ActionResource {
  id: number;
  type: 'server' | 'volume' | 'firewall' | 'image' | 'primary_ip' | 'zone';
}

export interface Action {
  id: number;
  command: string;
  status: 'running' | 'success' | 'error';
  progress: number;
  started: string;
  finished: string | null;
  /** The first resource is locked while the action runs. */
  resources: ActionResource[];
  error: { code: string; message: string } | null;
}

interface PendingAction {
  remainingPolls: number;
  error: Action['error'];
  effect?: () => void;
  undo?: () => void;
}

/** Actions advance when polled, so tests need no delay. An action's effect is applied when it succeeds. */
export class ActionQueue {
  readonly rows: Action[] = [];
  /** The number of polls after which a new action finishes: 0 for immediately, `Infinity` for only by `finishAll`. */
  pollsToFinish = 1;
  private readonly pendingActions = new Map<Action, PendingAction>();
  private readonly queuedErrors: Action['error'][] = [];

  constructor(private readonly clock: SandboxClock) {}

  /** The next action is accepted, ends in `error` and changes nothing. */
  failNextAction(code: string = 'action_failed', message: string = 'Action failed'): void {
    this.queuedErrors.push({ code, message });
  }

  startAction(command: string, resources: ActionResource[], effect?: () => void, undo?: () => void): Action {
    const action: Action = {
      id: 90_001 + this.rows.length,
      command,
      status: 'running',
      progress: 0,
      started: formatApiTime(this.clock.now()),
      finished: null,
      resources,
      error: null,
    };
    const pending = {
      remainingPolls: this.pollsToFinish,
      error: this.queuedErrors.shift() ?? null,
      effect,
      undo,
    };
    this.rows.push(action);
    this.pendingActions.set(action, pending);
    if (pending.remainingPolls <= 0) this.finishAction(action, pending);
    return action;
  }

  pollAction(action: Action): Action {
    const pending = this.pendingActions.get(action);
    if (!pending) return action;
    pending.remainingPolls -= 1;
    action.progress = 50;
    if (pending.remainingPolls <= 0) this.finishAction(action, pending);
    return action;
  }

  finishAll(): void {
    for (const [action, pending] of this.pendingActions) this.finishAction(action, pending);
  }

  /** Finishes actions older than `UNPOLLED_ACTION_TIMEOUT_MS`, which would otherwise lock their resources indefinitely. */
  finishUnpolledActions(): void {
    for (const [action, pending] of this.pendingActions) {
      const isOverdue = this.clock.now() - Date.parse(action.started) > UNPOLLED_ACTION_TIMEOUT_MS;
      if (isOverdue && pending.remainingPolls !== Infinity) this.finishAction(action, pending);
    }
  }

  isLocked({ id, type }: ActionResource): boolean {
    return [...this.pendingActions.keys()].some(
      ({ resources: [first] }) => first?.id === id && first.type === type,
    );
  }

  requireUnlocked(resource: ActionResource): void {
    if (this.isLocked(resource)) throw new HetznerError('locked');
  }

  private finishAction(action: Action, { error, effect, undo }: PendingAction): void {
    this.pendingActions.delete(action);
    action.status = error ? 'error' : 'success';
    action.error = error;
    action.progress = 100;
    action.finished = formatApiTime(this.clock.now());
    (error ? undo : effect)?.();
  }
}
