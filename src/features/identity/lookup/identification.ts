import type { Identifier } from '../../../shm/domain/identifiers/identifier.js';
import type { ClientMatch } from '../../../shm/domain/identifiers/match-type.js';
import type { PanelLookupResult } from './panel-lookup.js';

export interface Identification {
  identifier: Identifier;
  /** Exact matches, or only if there are none, similar clients. */
  matches: ClientMatch[];
  /** The number of matching clients, which can exceed `matches.length`. */
  total: number;
  /** Null without a panel. */
  panel: PanelLookupResult | null;
  /** Whether every source was read. If not, there may be other matches. */
  complete: boolean;
}
