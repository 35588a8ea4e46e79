import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { VERSION } from '../settings/package-info.js';
import { NO_VALIDATION } from './legacy-server.factory.js';

export type { Client };

/** A real MCP client, connected to a server in this process. */
export async function connectInMemory(
  server: Server,
  client = new Client({ name: 'hq-mcp-local', version: VERSION }, { jsonSchemaValidator: NO_VALIDATION }),
): Promise<Client> {
  const [clientTransport, serverTransport] = InMemoryTransport.createLinkedPair();
  await server.connect(serverTransport);
  await client.connect(clientTransport);
  return client;
}
