import { groupBy, mapValues, pascalCase } from 'es-toolkit';
import * as z from 'zod';
import { journalQuery } from '../../audit/journal-query.js';
import type { RemoteCaller } from '../auth/remote-caller.js';
import { WRITE_OUTPUT } from '../../plan/write-output.js';
import { VERSION } from '../../settings/package-info.js';
import { type ErrorCode, HTTP_STATUS_BY_CODE } from '../../toolkit/tool-error.js';
import type { ListedTool } from '../../toolkit/tool-listing.js';
import type { ToolSpec } from '../../toolkit/tool-spec.js';
import { memberQuery } from '../../jobs/member-query.js';
import { approvalBody, rejectionBody } from './approvals.controller.js';

export interface DocumentedTool extends ListedTool, Pick<ToolSpec, 'output'> {
  outputSchema: object;
}

const STRING = { type: 'string' };
const INTEGER = { type: 'integer' };
const OBJECT = { type: 'object' };

/** REST reports `handler_failed` as `failed`, for compatibility with existing clients. */
export function toRestErrorCode(code: ErrorCode): string {
  return code === 'handler_failed' ? 'failed' : code;
}

const toJsonContent = (schema: object): object => ({ content: { 'application/json': { schema } } });
const toSchemaRef = (name: string): object => ({ $ref: `#/components/schemas/${name}` });
const describeResponse = (description: string, schema: object = OBJECT): object => ({
  description,
  ...toJsonContent(schema),
});
const describeHeader = (name: string, description: string): object => ({
  name,
  in: 'header',
  description,
  schema: STRING,
});

const CODES_BY_STATUS = groupBy(
  Object.keys(HTTP_STATUS_BY_CODE) as ErrorCode[],
  (code) => HTTP_STATUS_BY_CODE[code],
);
const FAILURES = {
  ...mapValues(CODES_BY_STATUS, (codes) =>
    describeResponse(codes.map(toRestErrorCode).join(', '), toSchemaRef('Failure')),
  ),
  401: describeResponse('unauthorized', toSchemaRef('Failure')),
  413: describeResponse('payload_too_large', toSchemaRef('Failure')),
};

const SCHEMAS = {
  Success: {
    type: 'object',
    required: ['tool', 'outcome', 'data', 'redaction', 'durationMs'],
    properties: {
      tool: STRING,
      outcome: { const: 'ok' },
      data: OBJECT,
      redaction: OBJECT,
      durationMs: INTEGER,
    },
  },
  Failure: {
    type: 'object',
    required: ['error'],
    properties: {
      tool: STRING,
      outcome: STRING,
      error: {
        type: 'object',
        required: ['code', 'message'],
        properties: { code: STRING, message: STRING, retryAfterMs: { type: 'number' } },
      },
      durationMs: INTEGER,
    },
  },
};

function describeOperation(
  operationId: string,
  summary: string,
  fields: object = {},
  success: object = OBJECT,
): { operationId: string; summary: string; responses: object } {
  const failures = mapValues(FAILURES, (_, status) => ({ $ref: `#/components/responses/${status}` }));
  return {
    operationId,
    summary,
    ...fields,
    responses: { 200: describeResponse('ok', success), ...failures },
  };
}

function buildApprovalPaths(): object {
  const plan = {
    parameters: [{ name: 'id', in: 'path', required: true, schema: { ...STRING, format: 'uuid' } }],
  };
  const withBody = (schema: z.ZodType): object => ({
    ...plan,
    requestBody: toJsonContent(z.toJSONSchema(schema, { io: 'input' })),
  });
  const toQueryParameters = ({ shape }: z.ZodObject<Record<string, z.ZodType>>): object[] =>
    Object.entries(shape).map(([name, { description }]) => ({
      name,
      in: 'query',
      description,
      schema: STRING,
    }));
  const filters = toQueryParameters(journalQuery);
  return {
    '/v1/approvals': { get: describeOperation('listApprovals', 'Plans that wait for a person') },
    '/v1/approvals/{id}': {
      get: describeOperation('getApproval', "A plan's subjects, effects, whole change and version", plan),
    },
    '/v1/approvals/{id}/members': {
      get: describeOperation('listJobMembers', "A page of a job's members, with the effects on each", {
        parameters: [...plan.parameters, ...toQueryParameters(memberQuery)],
      }),
    },
    '/v1/approvals/{id}/approve': {
      post: describeOperation(
        'approvePlan',
        "Approve another caller's plan, in the version that was displayed",
        withBody(approvalBody),
      ),
    },
    '/v1/approvals/{id}/withdraw': {
      post: describeOperation(
        'withdrawApproval',
        'Make an approved plan wait again, if it is not yet applied',
        plan,
      ),
    },
    '/v1/approvals/{id}/reject': {
      post: describeOperation(
        'rejectPlan',
        'Reject a plan; its author is told the reason',
        withBody(rejectionBody),
      ),
    },
    '/v1/journal': {
      get: describeOperation('readJournal', 'Unclosed attempts, then records', { parameters: filters }),
    },
  };
}

function buildDownloadPaths(): object {
  const parameters = [{ name: 'id', in: 'path', required: true, schema: { ...STRING, format: 'uuid' } }];
  const operation = describeOperation('downloadExport', 'A file that this caller made with report_export', {
    parameters,
  });
  const success = { description: 'ok', content: { 'text/csv': { schema: STRING } } };
  return {
    '/v1/exports/{id}': { get: { ...operation, responses: { ...operation.responses, 200: success } } },
  };
}

/** Returns the name of the component that holds the result schema of `tool`. Write tools share one. */
function getResultName(tool: DocumentedTool): string {
  return tool.output === WRITE_OUTPUT ? 'WriteResult' : `${pascalCase(tool.name)}Result`;
}

function describeToolOperation(tool: DocumentedTool, parameters: object[]): object {
  const { name, description, access, risk, inputSchema } = tool;
  const fields = { parameters, requestBody: toJsonContent(inputSchema), 'x-access': access, 'x-risk': risk };
  const data = toSchemaRef(getResultName(tool));
  return describeOperation(name, description, fields, {
    allOf: [toSchemaRef('Success'), { type: 'object', properties: { data } }],
  });
}

/** Describes only the routes and `tools` that `caller` may use. */
export function buildOpenApiDocument(caller: RemoteCaller, tools: DocumentedTool[], url = '/'): object {
  const parameters = [
    describeHeader('X-Request-Id', 'Copied to the response, the log and the journal'),
    ...(caller.profile === 'bot'
      ? [
          describeHeader('X-HQ-Client-Id', "The customer's SHM id"),
          describeHeader('X-HQ-Telegram-Id', "The customer's Telegram id"),
        ]
      : []),
  ];
  const toolPaths = tools.map((tool): [string, object] => [
    `/v1/tools/${tool.name}`,
    { post: describeToolOperation(tool, parameters) },
  ]);
  const resultSchemas = tools.map((tool): [string, object] => [getResultName(tool), tool.outputSchema]);
  return {
    openapi: '3.1.0',
    info: { title: 'hq-mcp', version: VERSION },
    servers: [{ url }],
    security: [{ bearer: [] }],
    paths: {
      '/v1/tools': { get: describeOperation('listTools', 'The tools of this caller', { parameters }) },
      ...Object.fromEntries(toolPaths),
      '/v1/health': { get: describeOperation('readHealth', 'Whether the backends and the store are up') },
      ...(tools.some(({ name }) => name === 'report_export') && buildDownloadPaths()),
      ...(caller.mayApprove && buildApprovalPaths()),
    },
    components: {
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
      schemas: { ...SCHEMAS, ...Object.fromEntries(resultSchemas) },
      responses: FAILURES,
    },
  };
}
