import type { ComponentChildren, VNode } from 'preact';
import type { ApiError, ToolNotes } from '../api.js';
import { formatTime } from '../i18n/format.js';
import { findLabel, messages } from '../i18n/index.js';
import type { Action } from '../use-action.js';
import { refreshResources, type Resource } from '../use-resource.js';

export type Tone = 'neutral' | 'info' | 'good' | 'warn' | 'bad';

interface ToneProps {
  tone: Tone;
  children: ComponentChildren;
}

export function Badge({ tone, children }: ToneProps): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone, children, isSticky }: ToneProps & { isSticky?: boolean }): VNode {
  return (
    <div class={`notice ${tone} ${isSticky ? 'sticky' : ''}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}

/** A sentence of the server's, which is English in every language. */
export function ServerText({ children }: { children: ComponentChildren }): VNode {
  return (
    <span class="server-text" lang="en">
      {children}
    </span>
  );
}

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}

function ErrorText({ error }: { error: ApiError }): VNode {
  const explanation = findLabel(messages.errors, error.code) ?? messages.errors.error;
  return (
    <>
      {explanation} {error.code !== 'unreachable' && <ServerText>{error.message}</ServerText>}
    </>
  );
}

export function ActionError({ action: { error } }: { action: Action }): VNode | null {
  if (!error) return null;
  return (
    <Notice tone="bad">
      {error.code === 'unreachable' ? messages.common.actionUnconfirmed : <ErrorText error={error} />}
    </Notice>
  );
}

/** Keeps the last data on the screen after a failure. The shell reports an unreachable server, once. */
export function Loaded<Data>({
  resource: { data, error, loadedAt },
  children,
}: {
  resource: Resource<Data>;
  children: (data: Data) => ComponentChildren;
}): VNode {
  const isErrorShown = error && (data === undefined || error.code !== 'unreachable');
  return (
    <>
      {isErrorShown && (
        <Notice tone="warn">
          <ErrorText error={error} /> {loadedAt && messages.common.dataAsOf(formatTime(loadedAt))}{' '}
          <button class="link" onClick={refreshResources}>
            {messages.common.retry}
          </button>
        </Notice>
      )}
      {data !== undefined
        ? children(data)
        : !error && (
            <p class="empty" aria-busy="true">
              {messages.common.loading}
            </p>
          )}
    </>
  );
}

export function ToolWarnings({ result: { warnings = [], degraded = [] } }: { result: ToolNotes }): VNode {
  return (
    <>
      {degraded.length > 0 && <Notice tone="warn">{messages.common.degraded}</Notice>}
      {warnings.map(({ code, message }) => (
        <Notice key={message} tone="warn">
          {findLabel(messages.warnings, code) ?? <ServerText>{message}</ServerText>}
        </Notice>
      ))}
    </>
  );
}
