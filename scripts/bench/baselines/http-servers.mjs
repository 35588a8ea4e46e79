// /mcp with a new McpServer and transport for each request, and REST as a bare Express handler.
// Both receive hq-mcp's catalogue and stored results, so neither executes a tool.
import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';
import { z } from 'zod';
import { serveIpcRequests } from '../lib/ipc-server.mjs';

serveIpcRequests({
  async listen(tools, envelopes) {
    const catalogue = tools.map(({ name, title, description, annotations, inputSchema }) => [
      name,
      { title, description, annotations, inputSchema: z.fromJSONSchema(inputSchema) },
      () => ({
        content: [{ type: 'text', text: JSON.stringify(envelopes[name].data) }],
        structuredContent: envelopes[name].data,
      }),
    ]);

    const app = express().disable('x-powered-by').disable('etag').use(express.json());
    app.post('/v1/tools/:name', (request, response) => response.json(envelopes[request.params.name]));
    app.post('/mcp', async (request, response) => {
      const server = new McpServer({ name: 'baseline', version: '1' });
      for (const tool of catalogue) server.registerTool(...tool);
      const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
      response.on('close', () => server.close());
      await server.connect(transport);
      await transport.handleRequest(request, response, request.body);
    });
    const listener = app.listen(0, '127.0.0.1');
    await once(listener, 'listening');
    return `http://127.0.0.1:${listener.address().port}`;
  },
});
