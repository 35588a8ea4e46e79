import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { SessionView } from '../sign-in/session.controller.js';
import { sessionEvents } from './api.js';
import { Loaded } from './components/feedback.js';
import { SignIn } from './screens/sign-in.js';
import { SessionContext } from './session.js';
import { Shell } from './shell.js';
import { POLL_INTERVAL_MS, refreshResources, useJson } from './use-resource.js';

export function App(): VNode {
  const session = useJson<SessionView>('v1/console/session', POLL_INTERVAL_MS.slow);
  const isSignedOut = session.error?.code === 'unauthorized';
  const isSignedIn = session.data !== undefined && !isSignedOut;

  useEffect(() => {
    if (!isSignedIn) return undefined;
    sessionEvents.addEventListener('unauthorized', refreshResources, { once: true });
    return () => sessionEvents.removeEventListener('unauthorized', refreshResources);
  }, [isSignedIn]);

  if (isSignedOut) return <SignIn hasEnded={session.data !== undefined} />;
  if (!session.data)
    return (
      <main class="centered">
        <Loaded resource={session}>{() => null}</Loaded>
      </main>
    );
  return (
    <SessionContext.Provider value={session.data}>
      <Shell key={session.data.caller} />
    </SessionContext.Provider>
  );
}
