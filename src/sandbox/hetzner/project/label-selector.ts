import { createInvalidFieldError } from '../hetzner-error.js';
import type { Labels } from './records.js';

type LabelPredicate = (labels: Labels) => boolean;

const COMMA_OUTSIDE_BRACKETS = /,(?![^(]*\))/;
const PRESENCE = /^(!?)([\w./-]+)$/;
const EQUALITY = /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/;
const MEMBERSHIP = /^([\w./-]+)\s+(in|notin)\s*\(([^()]*)\)$/;

export function parseSelector(selector: string): LabelPredicate {
  const predicates = selector.split(COMMA_OUTSIDE_BRACKETS).map((term) => parseTerm(term.trim()));
  return (labels) => predicates.every((predicate) => predicate(labels));
}

function parseTerm(term: string): LabelPredicate {
  const [, negation, name] = PRESENCE.exec(term) ?? [];
  if (name) return (labels) => Object.hasOwn(labels, name) !== Boolean(negation);

  const [, key, operator, list = ''] = EQUALITY.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (!key) throw createInvalidFieldError('label_selector', 'malformed label selector');
  const values = list.split(',').map((value) => value.trim());
  const isNegated = operator === '!=' || operator === 'notin';
  return (labels) => values.some((value) => labels[key] === value) !== isNegated;
}
