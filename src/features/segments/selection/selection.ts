import type { SegmentMember } from '../../../jobs/segment-source.js';
import type { IdKey } from '../filter/segment-filter.js';
import type { NodeUsers } from '../sources/node-usage.service.js';

/** What a filter selects. */
export interface Selection {
  members: SegmentMember[];
  unknownIds: Record<IdKey, number[]>;
  /** When the oldest source was read. */
  asOf: string;
  nodeUsage?: NodeUsers['precision'];
}
