import type { VNode } from 'preact';
import type { Overview } from '../../../api/overview.service.js';
import { Card } from '../../components/data.js';
import { Loaded, type Tone } from '../../components/feedback.js';
import { formatNumber } from '../../i18n/format.js';
import { messages } from '../../i18n/index.js';
import { formatLink } from '../../router.js';
import { useSession } from '../../session.js';
import type { Resource } from '../../use-resource.js';
import { NodeList } from './node-list.js';

const TILES: { name: keyof Overview['counts']; screen: string; tone: Tone }[] = [
  { name: 'plans', screen: 'approvals', tone: 'warn' },
  { name: 'attempts', screen: 'journal', tone: 'bad' },
  { name: 'incidents', screen: 'incidents', tone: 'bad' },
  { name: 'runningJobs', screen: 'jobs', tone: 'info' },
  { name: 'pausedJobs', screen: 'jobs', tone: 'warn' },
];

export function OverviewScreen({ overview }: { overview: Resource<Overview> }): VNode {
  const { rights } = useSession();
  return (
    <Loaded resource={overview}>
      {({ counts, caps }) => (
        <>
          <div class="tiles">
            {TILES.filter(({ name }) => counts[name] !== null).map(({ name, screen, tone }) => (
              <a key={name} class={`card tile ${counts[name] ? tone : ''}`} href={formatLink(screen)}>
                <span>{messages.overview[name]}</span>
                <strong>{formatNumber(counts[name])}</strong>
              </a>
            ))}
          </div>
          <div class="columns">
            {rights.nodes && <NodeList />}
            {caps && (
              <Card title={messages.overview.caps}>
                {caps.map(({ name, used, limit }) => {
                  const left = Math.max(0, limit - used);
                  return (
                    <label key={name}>
                      <span class="heading">
                        {messages.caps[name]}
                        <strong>{messages.overview.capLeft(formatNumber(left), formatNumber(limit))}</strong>
                      </span>
                      <progress value={left} max={limit} />
                    </label>
                  );
                })}
              </Card>
            )}
          </div>
        </>
      )}
    </Loaded>
  );
}
