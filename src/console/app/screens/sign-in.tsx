import type { VNode } from 'preact';
import { appendQuery, sendRequest } from '../api.js';
import { ActionError, Notice } from '../components/feedback.js';
import { messages } from '../i18n/index.js';
import { useRoute } from '../router.js';
import { useAction } from '../use-action.js';
import { POLL_INTERVAL_MS, useJson } from '../use-resource.js';

export function SignIn({ hasEnded }: { hasEnded: boolean }): VNode {
  const oidc = useJson<{ configured: boolean }>('console/oidc/status', POLL_INTERVAL_MS.never);
  const action = useAction();
  const failure = useRoute().query.sign_in;
  const submitToken = (event: Event): void => {
    event.preventDefault();
    const text = new FormData(event.currentTarget as HTMLFormElement).get('token') as string;
    // A header takes only ASCII, and a pasted token may have spaces around it.
    const token = text.trim().replace(/[^!-~]/g, '?') || '?';
    action.run(() => sendRequest('POST', 'v1/console/session', { token }));
  };
  return (
    <main class="centered">
      <form class="card stack" onSubmit={submitToken}>
        <h1 class="brand">
          <img src="console/icon.svg" alt="" />
          {messages.signIn.title}
        </h1>
        {hasEnded && <Notice tone="info">{messages.signIn.ended}</Notice>}
        {(failure === 'denied' || failure === 'failed') && (
          <Notice tone="bad">{messages.signIn[failure]}</Notice>
        )}
        {oidc.data?.configured && (
          <a
            class="button primary"
            href={appendQuery('console/oidc/start', { route: failure ? '' : location.hash.slice(1) })}
          >
            {messages.signIn.oidc}
          </a>
        )}
        <label>
          {messages.signIn.token}
          <input name="token" type="password" autocomplete="current-password" required />
        </label>
        <p class="muted">{messages.signIn.tokenHint}</p>
        <ActionError action={action} />
        <button class={oidc.data?.configured ? '' : 'primary'} disabled={action.isRunning}>
          {messages.signIn.submit}
        </button>
      </form>
    </main>
  );
}
