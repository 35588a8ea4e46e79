type Labels = Record<string, string>;

const TERM_SEPARATOR = /,(?![^(]*\))/;
const PRESENCE = /^(!?)\s*([\w./-]+)$/;
const EQUALITY = /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/;
const MEMBERSHIP = /^([\w./-]+)\s+(in|notin)\s*\(([\w.,\s-]*)\)$/;

export class SelectorSyntaxError extends Error {}

/** Hetzner evaluates a selector only against stored labels, and a plan needs the result for proposed ones. */
export function matchesSelector(selector: string, labels: Labels): boolean {
  return selector.split(TERM_SEPARATOR).every((term) => matchesTerm(term.trim(), labels));
}

function matchesTerm(term: string, labels: Labels): boolean {
  const [, negation, presentKey] = PRESENCE.exec(term) ?? [];
  if (presentKey) return Object.hasOwn(labels, presentKey) === !negation;

  const [, key, operator, values = ''] = EQUALITY.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (!key) throw new SelectorSyntaxError(`Cannot parse label selector term ${JSON.stringify(term)}`);
  const isListed = values.split(',').some((value) => value.trim() === labels[key]);
  return operator === '!=' || operator === 'notin' ? !isListed : isListed;
}
