import { attempt, minBy } from 'es-toolkit';
import { createExcerpt } from '../../../redaction/visible-text.js';
import { ToolError } from '../../../toolkit/index.js';
import { type ApiOperation, OPERATIONS } from '../../api/operations/operations.js';
import { isSingleSegment } from './operation-input.js';

/** The operation that a concrete path belongs to, and the arguments that the path holds. */
export function matchPath(
  method: string,
  path: string,
): { operation: ApiOperation; params: Record<string, unknown> } {
  const segments = parsePathSegments(path);
  const splitTemplate = (operation: ApiOperation): string[] => operation.path.split('/').slice(1);
  const candidates = OPERATIONS.filter((operation) => {
    const template = splitTemplate(operation);
    return (
      operation.method === method &&
      template.length === segments.length &&
      template.every((part, index) => part.startsWith('{') || part === segments[index])
    );
  });
  // `/servers/actions` is a route of its own, not the server "actions".
  const operation = minBy(candidates, ({ pathArguments }) => pathArguments.length);
  if (!operation) {
    throw new ToolError(
      'invalid_input',
      `No operation of Hetzner's API has method=${method} and path=${JSON.stringify(createExcerpt(path))}`,
      {
        remedy: 'Look up the method and path with hcloud_find_operation.',
      },
    );
  }
  const params = operation.pathArguments.map((name): [string, unknown] => {
    const text = segments[splitTemplate(operation).indexOf(`{${name}}`)] ?? '';
    return [
      name,
      operation.details.properties[name]?.type === 'integer' && /^\d+$/.test(text) ? Number(text) : text,
    ];
  });
  return { operation, params: Object.fromEntries(params) };
}

function parsePathSegments(path: string): string[] {
  const [root, ...segments] = path.split('/');
  const isValid = root === '' && !/[?#]/.test(path) && segments.every(isSingleSegment);
  const [, decoded] = attempt(() => segments.map(decodeURIComponent));
  if (isValid && decoded) return decoded;
  // A query string can hold a secret, so only its delimiter is quoted.
  const quotedPath = JSON.stringify(createExcerpt(path.replace(/([?#]).*/s, '$1')));
  throw new ToolError(
    'invalid_input',
    `path must be like /servers/42, with no query, empty segment, . or .., \\ or their encodings; got ${quotedPath}`,
  );
}
