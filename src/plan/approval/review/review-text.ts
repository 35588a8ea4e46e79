import { formatPlanText } from '../../plan-views.js';
import type { Subject } from '../../policy/effects.js';
import type { EffectView } from './effect-views.js';
import type { PlanReview } from './plan-reviewer.js';

/** For a terminal or a dialog. Names are quoted and diff lines are prefixed, so neither can pass for our lines. */
export function formatReview(review: PlanReview): string {
  const { documents, subjects, effects, warnings, version } = review;
  const details = [
    ...documents.flatMap(({ name, unified_diff }) =>
      formatSection(`Diff of ${JSON.stringify(name)}`, unified_diff.replace(/\n$/, '').split('\n')),
    ),
    ...formatSection('Subjects', subjects.map(formatSubject)),
    ...formatSection('Effects', effects.map(formatEffect)),
    ...formatStatedReason(review),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ];
  return `${formatPlanText(review, details)}\nVersion: ${version}`;
}

export function formatStatedReason({ stated_reason }: Pick<PlanReview, 'stated_reason'>): string[] {
  return stated_reason ? [`The agent's own words, not verified: ${JSON.stringify(stated_reason)}`] : [];
}

function formatSection(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : [`${title}:`, ...lines.map((line) => `  ${line}`)];
}

function formatSubject({ system, type, id, name }: Subject): string {
  return `${system} ${type} ${JSON.stringify(id)} ${JSON.stringify(name)}`;
}

function formatEffect({ label, subject, description }: EffectView): string {
  return subject ? `${label}: ${subject.type} ${JSON.stringify(subject.name)}. ${description}` : label;
}
