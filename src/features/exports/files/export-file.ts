import { DAY_MS } from '../../../common/time.js';

export const EXPORT_LIFETIME_MS = DAY_MS;

export interface ExportFile {
  id: string;
  fileName: string;
  expiresAt: number;
  /** Pieces of whole CSV records. If it throws, no file is left. */
  chunks: AsyncIterable<string>;
}
