import * as z from 'zod';

export const timestampSchema = z.iso.datetime({ offset: true });
