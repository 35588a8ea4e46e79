import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { SessionView } from '../sign-in/session.controller.js';

export const SessionContext = createContext<SessionView | undefined>(undefined);

export function useSession(): SessionView {
  const session = useContext(SessionContext);
  if (!session) throw new Error('useSession was called outside SessionContext');
  return session;
}
