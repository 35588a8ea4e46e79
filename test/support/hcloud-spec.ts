import { readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';

export interface SpecOperation {
  /** In upper case. */
  method: string;
  /** As the document writes it: `/servers/{id}`. */
  path: string;
  operationId: string;
  deprecated?: boolean;
  parameters: { name: string; in: 'path' | 'query'; required?: boolean; schema: any }[];
  requestBody?: { required?: boolean; content: Record<string, { schema: any }> };
  responses: Record<string, { content?: Record<string, { schema: any }> }>;
}

export interface SpecRequest {
  method: string;
  /** As sent, with or without `/v1` and a query string. */
  path: string;
  query?: URLSearchParams | Record<string, unknown>;
  body?: unknown;
}

const JSON_TYPE = 'application/json';
const DATE_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

function createValidator(coerceTypes: false | 'array') {
  const formats = { 'date-time': DATE_TIME, decimal: /^-?\d+(\.\d+)?$/ };
  const ajv = new Ajv2020({ strict: false, allErrors: true, logger: false, formats, coerceTypes });
  return (schema: object, value: unknown, label: string): string[] => {
    const validate = ajv.compile(schema);
    if (validate(value)) return [];
    return validate.errors!.map(
      ({ instancePath, message, params }) => `${label}${instancePath} ${message} ${JSON.stringify(params)}`,
    );
  };
}

/** A parameter that occurs once is a string; a repeated parameter is an array. */
function parseQuery({ path, query = {} }: SpecRequest): Record<string, unknown> {
  const pairs = new URLSearchParams(path.split('?')[1]);
  for (const [name, values] of query instanceof URLSearchParams ? query : Object.entries(query)) {
    for (const value of [values ?? []].flat()) pairs.append(name, String(value as string));
  }
  const getValue = (name: string) => (pairs.getAll(name).length > 1 ? pairs.getAll(name) : pairs.get(name));
  return Object.fromEntries([...pairs.keys()].map((name) => [name, getValue(name)]));
}

function loadSpec(file: string) {
  const { paths } = JSON.parse(readFileSync(file, 'utf8'));
  const operations: SpecOperation[] = Object.entries<Record<string, any>>(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, rest]) => ({
      parameters: [],
      ...rest,
      method: method.toUpperCase(),
      path,
    })),
  );
  const checkJson = createValidator(false);
  const checkText = createValidator('array');

  /** A literal segment takes precedence over a parameter: `/servers/actions` is not a server id. */
  function matchOperation({ method, path }: SpecRequest) {
    const barePath = path.replace(/^\/v1(?=\/)/, '').replace(/\?.*/, '');
    return operations
      .filter((operation) => operation.method === method.toUpperCase())
      .flatMap((operation) => {
        const found = new RegExp(`^${operation.path.replaceAll(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`).exec(
          barePath,
        );
        const segments = Object.entries(found?.groups ?? {}).map(([name, text]) => [
          name,
          decodeURIComponent(text),
        ]);
        return found ? [{ operation, segments }] : [];
      })
      .toSorted((a, b) => a.segments.length - b.segments.length)[0];
  }

  function checkParameters(operation: SpecOperation, location: 'path' | 'query', values: object): string[] {
    const parameters = operation.parameters.filter((parameter) => parameter.in === location);
    const schema = {
      type: 'object',
      properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
      required: parameters.filter(({ required }) => required).map(({ name }) => name),
      additionalProperties: false,
    };
    return checkText(schema, values, location);
  }

  function checkBody(schema: object | undefined, body: unknown, label: string): string[] {
    if (schema) return checkJson(schema, body, label);
    return body === undefined || body === '' ? [] : [`${label} must be absent`];
  }

  const formatUnknownOperation = ({ method, path }: SpecRequest) => [`${method} ${path} is not an operation`];

  return {
    listOperations: () => operations,
    findOperation: (request: SpecRequest): SpecOperation | undefined => matchOperation(request)?.operation,

    /** Returns the ways in which `request` violates the document. */
    validateRequest(request: SpecRequest): string[] {
      const found = matchOperation(request);
      if (!found) return formatUnknownOperation(request);
      const { operation, segments } = found;
      const { required, content } = operation.requestBody ?? {};
      const isOptionalAndAbsent = request.body === undefined && !required;
      return [
        ...checkParameters(operation, 'path', Object.fromEntries(segments)),
        ...checkParameters(operation, 'query', parseQuery(request)),
        ...(isOptionalAndAbsent ? [] : checkBody(content?.[JSON_TYPE]?.schema, request.body, 'body')),
      ];
    },

    /** Returns the ways in which the response to `request` violates the document. */
    validateResponse(request: SpecRequest, { status, body }: { status: number; body?: unknown }): string[] {
      const responses = matchOperation(request)?.operation.responses;
      if (!responses) return formatUnknownOperation(request);
      const response = responses[status] ?? responses[`${Math.floor(status / 100)}xx`];
      if (!response) return [`status ${status} is not documented`];
      return checkBody(response.content?.[JSON_TYPE]?.schema, body, 'answer');
    },
  };
}

/** Hetzner's API document, which is not part of the project. Undefined unless HQ_HCLOUD_SPEC names it. */
export const hcloudSpec = process.env.HQ_HCLOUD_SPEC ? loadSpec(process.env.HQ_HCLOUD_SPEC) : undefined;
