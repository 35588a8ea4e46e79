import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { UnclosedAttempt } from '../../../../plan/apply/unclosed-attempts.js';
import type { WriteHeadline } from '../../../api/write-headline.js';
import { sendRequest } from '../../api.js';
import { Button, ConfirmDialog } from '../../components/controls.js';
import { Card, Fields } from '../../components/data.js';
import { ActionError, Loaded, Notice, ServerText } from '../../components/feedback.js';
import { EffectBadges, WriteSentence } from '../../components/write-summary.js';
import { messages } from '../../i18n/index.js';
import { useSession } from '../../session.js';
import { useAction } from '../../use-action.js';
import { POLL_INTERVAL_MS, useJson } from '../../use-resource.js';

/** For each outcome, what the system may show that contradicts it. */
const CONTRADICTIONS = { not_applied: ['whole', 'under_way', 'part'], verified: ['none'] };

type Outcome = keyof typeof CONTRADICTIONS;

export function Settlement({ attempt }: { attempt: WriteHeadline }): VNode {
  const labels = messages.attempts;
  const path = `v1/console/attempts/${attempt.plan_id}`;
  const inspection = useJson<UnclosedAttempt>(path, POLL_INTERVAL_MS.slow);
  const isOwn = useSession().caller === attempt.by;
  const action = useAction();
  const [outcome, setOutcome] = useState<Outcome>();
  return (
    <Card title={labels.attempted}>
      <p>
        <WriteSentence write={attempt} />
      </p>
      <EffectBadges effects={attempt.effects} />
      <h2>{labels.observed}</h2>
      <Loaded resource={inspection}>
        {({ backend, possiblyInFlight }) => (
          <>
            <Notice tone={backend.effect === 'whole' ? 'good' : 'warn'}>
              {messages.observations[backend.effect]}{' '}
              {'error' in backend && <ServerText>{backend.error}</ServerText>}
            </Notice>
            {'observed' in backend && <Fields value={backend.observed} />}
            {(possiblyInFlight || isOwn) && (
              <Notice tone="info">{possiblyInFlight ? labels.inFlight : labels.own}</Notice>
            )}
            <ActionError action={action} />
            <div class="actions">
              {(Object.keys(CONTRADICTIONS) as Outcome[]).map((option) => (
                <Button
                  key={option}
                  disabled={possiblyInFlight || isOwn || action.isRunning}
                  onPress={() => setOutcome(option)}
                >
                  {labels[option]}
                </Button>
              ))}
            </div>
            {outcome && (
              <ConfirmDialog
                title={labels[`${outcome}Title`]}
                confirmLabel={labels.confirm}
                variant="primary"
                requirement={{ type: 'checkbox', label: labels.checkbox }}
                onConfirm={() =>
                  action.run(() => sendRequest('POST', `${path}/settle`, { body: { outcome } }))
                }
                onClose={() => setOutcome(undefined)}
              >
                {CONTRADICTIONS[outcome].includes(backend.effect) && (
                  <Notice tone="bad">{labels.contradiction}</Notice>
                )}
                <p>{labels.consequence}</p>
              </ConfirmDialog>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
