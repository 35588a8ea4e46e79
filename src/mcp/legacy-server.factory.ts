import type { AuthInfo } from '@modelcontextprotocol/sdk/server/auth/types.js';
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  GetPromptRequestSchema,
  ListPromptsRequestSchema,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ListToolsRequestSchema,
  ReadResourceRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import type { jsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/types.js';
import { Injectable } from '@nestjs/common';
import { attemptAsync } from 'es-toolkit';
import type { Caller } from '../toolkit/caller.js';
import type { Decision } from '../toolkit/tool-call.js';
import { APPROVAL_FORM, parseDecision } from './approval-form.js';
import { McpPrompts } from './mcp-prompts.js';
import { McpResources } from './mcp-resources.js';
import { McpTools, SERVER_INFO, SERVER_OPTIONS } from './mcp-tools.js';
import { RESOURCE_NOT_FOUND } from './protocol-error.js';
import { ValidatingServer } from './validating-server.js';

const ELICITATION_TIMEOUT_MS = 10 * 60_000;

/** Stops the SDK from creating Ajv. Its only use would be the approval form, which `parseDecision` validates. */
export const NO_VALIDATION: jsonSchemaValidator = {
  getValidator: () => (input) => ({ valid: true, data: input as never, errorMessage: undefined }),
};

/** Creates servers for MCP revisions up to 2025-11-25, with `@modelcontextprotocol/sdk`. */
@Injectable()
export class LegacyServerFactory {
  constructor(
    private readonly tools: McpTools,
    private readonly prompts: McpPrompts,
    private readonly resources: McpResources,
  ) {}

  /** Without `fixedCaller`, the server reads the caller from each message's `authInfo`. */
  createServer(fixedCaller?: Caller): Server {
    const server: Server = new ValidatingServer(SERVER_INFO, {
      ...SERVER_OPTIONS,
      jsonSchemaValidator: NO_VALIDATION,
    });
    const getCaller = ({ authInfo }: { authInfo?: AuthInfo }): Caller =>
      fixedCaller ?? (authInfo?.extra?.caller as Caller);

    server.setRequestHandler(ListToolsRequestSchema, ({ params }, extra) =>
      this.tools.listTools(getCaller(extra), params?._meta),
    );
    server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) => {
      const { signal, sendNotification: notify } = extra;
      return this.tools.callTool(getCaller(extra), {
        ...params,
        signal,
        notify,
        requestDecision: (question) => elicitDecision(server, question, signal),
      });
    });
    server.setRequestHandler(ListPromptsRequestSchema, (_, extra) =>
      this.prompts.listPrompts(getCaller(extra)),
    );
    server.setRequestHandler(GetPromptRequestSchema, ({ params }, extra) =>
      this.prompts.getPrompt(getCaller(extra), params.name, params.arguments),
    );
    server.setRequestHandler(ListResourcesRequestSchema, (_, extra) =>
      this.resources.listResources(getCaller(extra)),
    );
    server.setRequestHandler(ListResourceTemplatesRequestSchema, () => ({ resourceTemplates: [] }));
    server.setRequestHandler(ReadResourceRequestSchema, ({ params }, extra) =>
      this.resources.readResource(getCaller(extra), params.uri, RESOURCE_NOT_FOUND),
    );
    return server;
  }
}

/** Returns undefined if the client does not support elicitation, or returns no decision. */
async function elicitDecision(
  server: Server,
  message: string,
  signal: AbortSignal,
): Promise<Decision | undefined> {
  const [, response] = await attemptAsync(() =>
    server.elicitInput(
      { message, requestedSchema: APPROVAL_FORM },
      { signal, timeout: ELICITATION_TIMEOUT_MS },
    ),
  );
  return response?.action === 'accept' ? parseDecision(response.content) : undefined;
}
