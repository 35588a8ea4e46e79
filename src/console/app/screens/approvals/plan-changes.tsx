import type { VNode } from 'preact';
import type { DocumentDiff } from '../../../../plan/approval/review/document-diff.js';
import type { PlanReview } from '../../../../plan/approval/review/plan-reviewer.js';
import { Card } from '../../components/data.js';
import { Notice, ServerText } from '../../components/feedback.js';
import { SubjectName } from '../../components/write-summary.js';
import { formatValue } from '../../i18n/format.js';
import { messages } from '../../i18n/index.js';

const FILE_HEADER_LINE_COUNT = 2;
const LINE_CLASSES: Record<string, string> = { '+': 'good', '-': 'bad', '@': 'info' };

export function PlanChanges({ plan }: { plan: PlanReview }): VNode {
  const { diff, documents, warnings, job, subjects } = plan;
  // A sequence has no per-member steps, and previews its own. The list of members replaces a job's sample.
  const outline = job?.steps.length === 0 ? (job.preview as { steps: string[] }).steps : undefined;
  const rows = outline ? [] : diff.filter(({ path }) => !job || path !== 'sample');
  return (
    <Card title={messages.plans.changes}>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          <ServerText>{warning}</ServerText>
        </Notice>
      ))}
      {outline && (
        <ol lang="en">
          {outline.map((step) => (
            <li key={step}>{step}</li>
          ))}
        </ol>
      )}
      {rows.length > 0 && (
        <ul class="rows">
          {rows.map(({ path, from, to }, index) => (
            <li key={index} class="change">
              <ChangedField path={path} subjects={subjects} />
              <span>
                {from !== undefined && (
                  <>
                    <del>{formatValue(from)}</del> →{' '}
                  </>
                )}
                <ins>{formatValue(to)}</ins>
              </span>
            </li>
          ))}
        </ul>
      )}
      {documents.map((document) => (
        <UnifiedDiff key={document.name} document={document} />
      ))}
    </Card>
  );
}

/** The paths of a write to several panel accounts are `users.<id>.<field>`. */
function ChangedField({ path, subjects }: { path: string } & Pick<PlanReview, 'subjects'>): VNode {
  const [, accountId, field] = /^users\.(\d+)\.(.+)$/.exec(path) ?? [];
  const account = subjects.find(({ type, id }) => type === 'account' && String(id) === accountId);
  if (!account) return <code>{path}</code>;
  return (
    <span>
      <SubjectName subject={account} /> <code>{field}</code>
    </span>
  );
}

function UnifiedDiff({ document: { name, unified_diff } }: { document: DocumentDiff }): VNode {
  const lines = unified_diff.replace(/\n$/, '').split('\n').slice(FILE_HEADER_LINE_COUNT);
  return (
    <figure class="diff">
      <figcaption>
        <code>{name}</code>
      </figcaption>
      <pre>
        {lines.map((line, index) => (
          <span key={index} class={LINE_CLASSES[line.charAt(0)]}>
            {line}
          </span>
        ))}
      </pre>
    </figure>
  );
}
