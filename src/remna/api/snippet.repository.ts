import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { definePanelRoute } from './panel-route.js';
import { createListSchema, RemnaClient } from './remna.client.js';

const labelSchema = z.string().optional();

/** An outbound or a routing rule, whose `protocol` is a list. Its settings hold passwords, and are never read. */
export const snippetEntrySchema = z.object({
  tag: labelSchema,
  protocol: z.union([z.string(), z.array(z.string())]).optional(),
  outboundTag: labelSchema,
});

const { tag, protocol, outboundTag } = snippetEntrySchema.shape;

// A snippet is any JSON, so a value of another type is dropped instead of failing the list.
const tolerantEntrySchema = z
  .object({
    tag: tag.catch(undefined),
    protocol: protocol.catch(undefined),
    outboundTag: outboundTag.catch(undefined),
  })
  .catch({});

const snippetSchema = z.object({
  name: z.string(),
  snippet: z
    .unknown()
    .nonoptional()
    .transform((json) => [json].flat().map((entry) => tolerantEntrySchema.parse(entry))),
});

const LIST_SNIPPETS = definePanelRoute('GET /api/snippets', createListSchema('snippets', snippetSchema));

export type Snippet = z.infer<typeof snippetSchema>;

@Injectable()
export class SnippetRepository {
  constructor(private readonly remna: RemnaClient) {}

  listSnippets(): Promise<Snippet[]> {
    return this.remna.call(LIST_SNIPPETS);
  }
}
