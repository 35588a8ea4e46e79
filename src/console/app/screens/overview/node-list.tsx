import type { VNode } from 'preact';
import type { NodeOverview } from '../../../api/overview.service.js';
import { Sparkline } from '../../components/charts.js';
import { Card } from '../../components/data.js';
import { Badge, Empty, Loaded } from '../../components/feedback.js';
import { formatNumber } from '../../i18n/format.js';
import { messages } from '../../i18n/index.js';
import { POLL_INTERVAL_MS, useJson } from '../../use-resource.js';

const NODE_TONES = { connected: 'good', disconnected: 'bad', disabled: 'neutral' } as const;

export function NodeList(): VNode {
  const labels = messages.overview;
  const resource = useJson<NodeOverview[]>('v1/console/nodes', POLL_INTERVAL_MS.slow);
  return (
    <Card title={labels.nodes}>
      <p class="muted">{labels.history}</p>
      <Loaded resource={resource}>
        {(nodes) =>
          nodes.length === 0 ? (
            <Empty>{labels.noNodes}</Empty>
          ) : (
            <ul class="rows">
              {nodes.map(({ uuid, name, state, users_online, history }) => (
                <li key={uuid} class="node">
                  <strong>
                    <bdi>{name}</bdi>
                  </strong>
                  {history.filter((mean) => mean !== null).length > 1 ? (
                    <Sparkline label={labels.history} values={history} />
                  ) : (
                    <span class="muted">{labels.noHistory}</span>
                  )}
                  <Badge tone={users_online === 0 ? 'warn' : NODE_TONES[state]}>
                    {users_online === null
                      ? messages.nodeStates[state]
                      : labels.online(formatNumber(users_online))}
                  </Badge>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
