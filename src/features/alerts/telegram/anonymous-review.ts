import { cloneDeepWith, escapeRegExp, isEqual, pick } from 'es-toolkit';
import type { PlanReview } from '../../../plan/approval/review/plan-reviewer.js';
import type { Subject } from '../../../plan/policy/effects.js';
import { type Audience, OPERATOR, type Redactor } from '../../../redaction/redactor.js';
import { REDACTED } from '../../../redaction/secret-patterns.js';

export interface AnonymousReview {
  review: PlanReview;
  /** Why the change itself cannot be shown. The arguments and the diff of `review` must then be left out. */
  withheldReason?: string;
}

const CUSTOMER_SUBJECT_TYPES = new Set(['client', 'service', 'account']);
/** A job's examples of its members. They repeat its arguments, with names. */
const EXAMPLE_PATHS = new Set(['sample', 'preview']);
const NON_PERSONAL: Audience = { ...OPERATOR, personal: false };

/**
 * `original` with customers as ids. A change is never shown with a part masked, since the mask could hide what the
 * approver would reject. Addresses are personal only in a plan about customers: elsewhere they are a node's.
 */
export function anonymizeReview(
  original: PlanReview,
  hasMembers: boolean,
  redactor: Redactor,
): AnonymousReview {
  const customers = original.subjects.filter(({ type }) => CUSTOMER_SUBJECT_TYPES.has(type));
  const audience = hasMembers || customers.length > 0 ? NON_PERSONAL : OPERATOR;
  const namePattern = createNamePattern(customers);
  const maskText = (text: string): string =>
    redactor.redactText(text, audience).replace(namePattern, REDACTED);
  const maskStrings = <T>(root: T): T =>
    cloneDeepWith(root, (value) => (typeof value === 'string' ? maskText(value) : undefined));
  const hasMaskedPart = (value: object, valueAudience: Audience): boolean =>
    !isEqual(maskStrings(redactor.redactValue(value, valueAudience)), JSON.parse(JSON.stringify(value)));
  const hideName = (subject: Subject): Subject =>
    CUSTOMER_SUBJECT_TYPES.has(subject.type) ? { ...subject, name: `#${subject.id}` } : subject;

  const diff = original.diff.filter(({ path }) => !(hasMembers && EXAMPLE_PATHS.has(path)));
  const review: PlanReview = {
    ...original,
    ...maskStrings(pick(original, ['stated_reason', 'sideEffects', 'approval', 'undo', 'target'])),
    diff,
    subjects: original.subjects.map(hideName),
    effects: original.effects.map(({ subject, description, ...effect }) => ({
      ...effect,
      subject: subject && hideName(subject),
      description: description && maskText(description),
    })),
  };
  if (original.documents.length > 0)
    return { review, withheldReason: 'it changes a document, which may hold secrets' };
  // An existing note about a customer is free text, in which no pattern finds a name.
  const previousValues = diff.map(({ path, from }) => ({ path, from: from || undefined }));
  const isMasked =
    hasMaskedPart([original.input, diff], audience) ||
    hasMaskedPart(previousValues, { ...audience, internal: audience.personal });
  return { review, withheldReason: isMasked ? 'it holds a secret or personal data' : undefined };
}

/** Matches a login, a full name or a username as a whole word. A service is named after its tariff. */
function createNamePattern(customers: Subject[]): RegExp {
  const names = customers
    .filter(({ type }) => type !== 'service')
    .flatMap(({ name }) => name.split(/ \((.*)\)$/s))
    // A review escapes invisible characters, and other texts may have lost them.
    .flatMap((name) => name.split(/⟦U\+\w+⟧/))
    .filter((name) => /\p{L}|\d{5}/u.test(name));
  const alternatives = names.map(escapeRegExp).join('|') || '(?!)';
  return new RegExp(`(?<![\\p{L}\\d_])(?:${alternatives})(?![\\p{L}\\d_])`, 'giu');
}
