import { useEffect, useState } from 'preact/hooks';
import { appendQuery, type Query } from './api.js';

export interface Route {
  screen: string;
  id?: string;
  query: Record<string, string | undefined>;
}

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** `#/<screen>/<id>?<query>`. The links in `approval_required` and in alerts have the form `#<plan id>`. */
function parseRoute(): Route {
  const [path = '', search] = location.hash.replace(/^#\/?/, '').split('?');
  const [screen = '', id = ''] = path.toLowerCase().split('/');
  if (UUID.test(screen)) return { screen: 'approvals', id: screen, query: {} };
  return {
    screen,
    id: UUID.test(id) ? id : undefined,
    query: Object.fromEntries(new URLSearchParams(search)),
  };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(parseRoute);
  useEffect(() => {
    const updateRoute = (): void => setRoute(parseRoute());
    addEventListener('hashchange', updateRoute);
    updateRoute();
    return () => removeEventListener('hashchange', updateRoute);
  }, []);
  return route;
}

export function formatLink(path: string, query: Query = {}): string {
  return appendQuery(`#/${path}`, query);
}

/** Returns a form's `submit` listener that puts its fields in the URL of `path`. */
export function createFilterHandler(path: string): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    const fields = [...new FormData(event.currentTarget as HTMLFormElement)] as [string, string][];
    location.hash = formatLink(path, Object.fromEntries(fields.map(([name, value]) => [name, value.trim()])));
  };
}
