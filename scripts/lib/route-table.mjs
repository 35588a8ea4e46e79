import { globSync, readFileSync } from 'node:fs';
import { sortBy, uniq } from 'es-toolkit';

const ROUTE_FILES = {
  // forbidden-routes.ts declares the one permitted use of a forbidden route.
  SHM: ['src/shm/api/**/*.ts', 'src/upstream/forbidden-routes.ts'],
  Panel: ['src/remna/api/**/*.ts'],
};
const ENDPOINT = /'(GET|POST|PUT|PATCH|DELETE) (\/[^']+)'/g;

function listEndpoints(patterns) {
  return globSync(patterns).flatMap((file) =>
    Array.from(readFileSync(file, 'utf8').matchAll(ENDPOINT), ([, method, path]) => ({
      method,
      path: path.replace(/\{\w+\}/g, '{id}'),
    })),
  );
}

/** Returns a Markdown table of the routes that `ROUTE_FILES` declare, with one row per path. */
export function formatRouteTable() {
  const rows = Object.entries(ROUTE_FILES).flatMap(([system, patterns]) => {
    const endpointsByPath = Map.groupBy(
      sortBy(listEndpoints(patterns), ['path', 'method']),
      ({ path }) => path,
    );
    return Array.from(endpointsByPath, ([path, endpoints]) => {
      const methods = uniq(endpoints.map(({ method }) => method));
      return `| ${system} | \`${path}\` | ${methods.join(', ')} |`;
    });
  });
  return ['| System | Path | Methods |', '|---|---|---|', ...rows].join('\n');
}
