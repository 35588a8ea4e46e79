import { createHmac, randomBytes } from 'node:crypto';
import {
  acceptedContent,
  type CallToolRequest,
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  inputRequired,
  type InputRequiredResult,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import type { Caller } from '../toolkit/caller.js';
import type { Decision } from '../toolkit/tool-call.js';
import { APPROVAL_FORM, parseDecision } from './approval-form.js';
import { McpPrompts } from './mcp-prompts.js';
import { McpResources } from './mcp-resources.js';
import { McpTools, SERVER_INFO, SERVER_OPTIONS } from './mcp-tools.js';
import { INVALID_PARAMS } from './protocol-error.js';

type Envelope = { [CLIENT_CAPABILITIES_META_KEY]?: ClientCapabilities };

/** Creates servers for MCP revision 2026-07-28, with `@modelcontextprotocol/server`. Loaded on first use. */
@Injectable()
export class ModernServerFactory {
  private readonly signingKey = randomBytes(32);

  constructor(
    private readonly tools: McpTools,
    private readonly prompts: McpPrompts,
    private readonly resources: McpResources,
  ) {}

  createServer(caller: Caller): Server {
    const server = new Server(SERVER_INFO, SERVER_OPTIONS);
    server.setRequestHandler('tools/list', (_, { mcpReq }) => this.tools.listTools(caller, mcpReq._meta));
    server.setRequestHandler('tools/call', ({ params }, context) => this.callTool(caller, params, context));
    server.setRequestHandler('prompts/list', () => this.prompts.listPrompts(caller));
    server.setRequestHandler('prompts/get', ({ params }) =>
      this.prompts.getPrompt(caller, params.name, params.arguments),
    );
    server.setRequestHandler('resources/list', () => this.resources.listResources(caller));
    server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: [] }));
    server.setRequestHandler('resources/read', ({ params }) =>
      this.resources.readResource(caller, params.uri, INVALID_PARAMS),
    );
    return server;
  }

  /** This revision has no elicitation during a call: the server returns an input request, and the client calls again. */
  private async callTool(
    caller: Caller,
    params: CallToolRequest['params'],
    { mcpReq }: ServerContext,
  ): Promise<CallToolResult | InputRequiredResult> {
    const { signal, notify, _meta, inputResponses, envelope } = mcpReq;
    let inputRequest: InputRequiredResult | undefined;
    const requestDecision = (message: string): Promise<Decision | undefined> => {
      // The SDK forwards unsolicited input responses, so one is accepted only with the HMAC of this exact request.
      const requestState = createHmac('sha256', this.signingKey)
        .update(JSON.stringify([params.name, params.arguments, message]))
        .digest('hex');
      const isStateValid = mcpReq.requestState() === requestState;
      if (!isStateValid && (envelope as Envelope | undefined)?.[CLIENT_CAPABILITIES_META_KEY]?.elicitation) {
        inputRequest = inputRequired({
          requestState,
          inputRequests: { approval: inputRequired.elicit({ message, requestedSchema: APPROVAL_FORM }) },
        });
      }
      return Promise.resolve(
        isStateValid ? parseDecision(acceptedContent(inputResponses, 'approval')) : undefined,
      );
    };
    const result = await this.tools.callTool(caller, { ...params, _meta, signal, notify, requestDecision });
    return inputRequest ?? result;
  }
}
