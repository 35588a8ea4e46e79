import type { ConfigProfile } from '../../api/config-profile.repository.js';
import type { Host } from '../../api/host.schema.js';
import type { PanelNode } from '../../api/node.schema.js';
import type { InternalSquad } from '../../api/squad.repository.js';

/** Each list is undefined when it could not be read. */
export interface Topology {
  nodes?: PanelNode[];
  profiles?: ConfigProfile[];
  hosts?: Host[];
  squads?: InternalSquad[];
}
