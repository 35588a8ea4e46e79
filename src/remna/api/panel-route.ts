import { defineRoute, type Operation, type Route } from '../../upstream/route.js';

const declaredRoutes: Route<unknown>[] = [];

/** The path segments that differ from the name of their scope resource. */
const RESOURCE_BY_SEGMENT: Record<string, string> = {
  hwid: 'hwid-user-devices',
  'subscription-templates': 'subscription-template',
};

/** `defineRoute` for the panel. It also registers the route, so that the required token scopes can be derived. */
export const definePanelRoute = ((...args: Parameters<typeof defineRoute>) => {
  const route = defineRoute(...args);
  declaredRoutes.push(route);
  return route;
}) as typeof defineRoute;

/** Complete once `RemnaModule` is loaded. */
export function listPanelRoutes(): readonly Route<unknown>[] {
  return declaredRoutes;
}

/** The `<resource>:<read|write>` scope that grants `operation`. A write scope does not imply the read scope. */
export function getRequiredScope({ endpoint, effect }: Operation): string {
  const segment = endpoint.split('/')[2] ?? '';
  return `${RESOURCE_BY_SEGMENT[segment] ?? segment}:${effect === 'reads' ? 'read' : 'write'}`;
}
