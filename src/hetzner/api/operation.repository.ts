import { Injectable } from '@nestjs/common';
import { memoize, omit, pick } from 'es-toolkit';
import * as z from 'zod';
import { markPageable, OutputBudget, type ReadContext } from '../../toolkit/index.js';
import { defineRoute, type Route, type RouteRequest } from '../../upstream/route.js';
import { mapNotFoundToNull, type UpstreamError } from '../../upstream/upstream-error.js';
import { createFieldSchema, createPageSchema, HetznerClient, LIST_METADATA } from './hetzner.client.js';
import { keepNewestSamples } from './metrics-window.js';
import { type ApiOperation, getOperation, OPERATIONS } from './operations/operations.js';
import { ANY_RESOURCE, type AnyResource } from './resource.schema.js';
import { redactSecretFields } from './secret-fields.js';

/** Hetzner's own response with its secrets redacted, and paging fields for a list. */
export const OPERATION_RESULT = z.lazy(() =>
  LIST_METADATA.unwrap()
    .partial()
    .catchall(
      z
        .union([markPageable(z.array(z.looseObject({}))), z.unknown()])
        .describe('The resource or list as Hetzner returns it, under its API name'),
    ),
);

export type OperationResult = z.infer<typeof OPERATION_RESULT>;
export type PathParams = Record<string, string | number>;

const ANY_PAYLOAD = z.union([z.string(), z.looseObject({}), z.array(z.unknown())]);
const WRITE_RESPONSE = z.record(z.string(), z.unknown()).default({});

/** Memoised, since a plan may call only the route objects that its tool declares. */
export const getWriteRoute = memoize((name: string) =>
  defineRoute(getOperation(name).endpoint, WRITE_RESPONSE, 'writes'),
);

/** Calls any operation of the table. Resources have no fixed schema here, since Hetzner keeps adding fields. */
@Injectable()
export class OperationRepository {
  constructor(
    private readonly client: HetznerClient,
    private readonly budget: OutputBudget,
  ) {}

  async readOperation(
    operation: ApiOperation,
    input: object,
    context: ReadContext,
  ): Promise<OperationResult> {
    const { answer: field = '', properties, deprecated } = operation.details;
    const args = input as Record<string, string>;
    const request: RouteRequest = {
      params: pick(args, operation.pathArguments),
      query: omit(args, operation.pathArguments),
    };
    const createRoute = <Body>(schema: z.ZodType<Body>): Route<Body> => ({
      endpoint: operation.endpoint,
      effect: 'reads',
      responseSchema: schema,
    });
    if (deprecated) context.addWarning('deprecated', `Hetzner has deprecated ${operation.endpoint}.`);
    if (!properties.page) {
      const response = await this.client.callRoute(
        createRoute(z.looseObject({ [field]: ANY_PAYLOAD })),
        request,
      );
      return keepNewestSamples(redactSecretFields(response), this.budget, context);
    }
    const { rows, ...paging } = await this.client.listRows(
      createRoute(createPageSchema(field, z.looseObject({}))),
      request,
    );
    return { returned: rows.length, ...paging, [field]: redactSecretFields(rows) };
  }

  sendWrite(
    { name }: ApiOperation,
    params: PathParams,
    body: object | undefined,
  ): Promise<Record<string, unknown>> {
    return this.client.callRoute(getWriteRoute(name), { params, body });
  }

  /** The resource that the write `operation` acts on, or null when it does not exist. */
  findTarget(operation: ApiOperation, params: PathParams): Promise<AnyResource | null> {
    const route = createTargetRoute(operation, (field) => createFieldSchema(field, ANY_RESOURCE));
    return mapNotFoundToNull(this.client.callRoute(route, { params, fresh: true }));
  }

  /** The resources called `name` in the collection that the creation `operation` adds to. */
  async listTargetsByName(operation: ApiOperation, params: PathParams, name: string): Promise<AnyResource[]> {
    const route = createTargetRoute(operation, (field) => createPageSchema(field, ANY_RESOURCE));
    const rows = await this.client.listAllRows(route, { params, query: { name }, fresh: true });
    return rows.filter((row) => String(row.name).toLowerCase() === name.toLowerCase());
  }

  createResponseError({ name }: ApiOperation, detail: string): UpstreamError {
    return this.client.createError(getWriteRoute(name), 'unexpected_answer', detail);
  }
}

function createTargetRoute<Body>(
  { targetPath }: ApiOperation,
  createSchema: (field: string) => z.ZodType<Body>,
): Route<Body> {
  const endpoint = `GET ${targetPath}` as const;
  const field = OPERATIONS.find((each) => each.endpoint === endpoint)?.details.answer ?? '';
  return defineRoute(endpoint, createSchema(field));
}
