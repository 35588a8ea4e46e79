import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { createFieldSchema, createPageSchema, HetznerClient } from './hetzner.client.js';
import { NAMED_RESOURCE } from './resource.schema.js';

const IMAGE = z.object({
  id: z.int(),
  type: z.string(),
  description: z.string(),
  /** In GB; null while it is being created. */
  image_size: z.number().nullable(),
  created: z.string(),
  created_from: NAMED_RESOURCE.nullable(),
  bound_to: z.int().nullable(),
});

export type Image = z.infer<typeof IMAGE>;

const LIST_IMAGES = defineRoute('GET /images', createPageSchema('images', IMAGE));
const GET_IMAGE = defineRoute('GET /images/{id}', createFieldSchema('image', IMAGE));

@Injectable()
export class ImageRepository {
  constructor(private readonly client: HetznerClient) {}

  listSnapshots(): Promise<Image[]> {
    return this.client.listAllRows(LIST_IMAGES, { query: { type: 'snapshot' } });
  }

  getImage(id: number): Promise<Image> {
    return this.client.callRoute(GET_IMAGE, { params: { id } });
  }
}
