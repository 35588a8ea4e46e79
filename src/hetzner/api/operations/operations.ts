import type { JsonSchema } from '../../../toolkit/arguments/input-schema.js';
import type { Endpoint, Method } from '../../../upstream/route.js';
import { ROWS } from './operations.generated.js';

/** The part of JSON Schema that the table uses. */
export interface Shape extends JsonSchema {
  items?: Shape;
  properties?: Record<string, Shape>;
  additionalProperties?: Shape | false;
  anyOf?: Shape[];
}

interface OperationDetails {
  /** Path and query parameters under their API names, and `body`. */
  properties: Record<string, Shape>;
  required: string[];
  /** The response field that holds the resource or list. */
  answer?: string;
  deprecated?: true;
}

/** One operation of Hetzner's API. */
export class ApiOperation {
  readonly tool: string;
  readonly method: Method;
  readonly path: string;
  private parsedDetails: OperationDetails | undefined;

  constructor(
    readonly name: string,
    readonly endpoint: Endpoint,
    private readonly detailsJson: string,
  ) {
    this.tool = `hcloud_${name}`;
    [this.method, this.path] = endpoint.split(' ') as [Method, string];
  }

  get isRead(): boolean {
    return this.method === 'GET';
  }

  get isCreation(): boolean {
    return this.method === 'POST' && !this.path.includes('/actions/');
  }

  /** The path of the resource that a write acts on; for a creation, the path of its collection. */
  get targetPath(): `/${string}` {
    return this.path.replace(/\/actions\/.*/, '') as `/${string}`;
  }

  get details(): OperationDetails {
    return (this.parsedDetails ??= JSON.parse(this.detailsJson) as OperationDetails);
  }

  get pathArguments(): string[] {
    return this.path.match(/(?<=\{)\w+/g) ?? [];
  }
}

export const OPERATIONS: readonly ApiOperation[] = ROWS.map(
  ([name, endpoint, details]) => new ApiOperation(name, endpoint as Endpoint, details),
);

const OPERATIONS_BY_NAME = new Map(OPERATIONS.map((operation) => [operation.name, operation]));

/** `name` is the tool name without `hcloud_`. */
export function getOperation(name: string): ApiOperation {
  const operation = OPERATIONS_BY_NAME.get(name);
  if (!operation) throw new Error(`Hetzner's operation table has no operation named ${name}`);
  return operation;
}
