import { ToolError } from '../../../toolkit/index.js';

const MAX_LISTED_CHOICES = 30;

export interface Choice {
  id: string | number;
  name: string;
}

function normalizeName(name: string | number): string {
  return String(name).normalize('NFKC').trim().replaceAll(/\s+/g, ' ').toLowerCase();
}

/** Matches an id, or else a whole name in any letter case. An unknown or ambiguous `value` is refused. */
export function selectByName<Item extends Choice>(
  parameter: string,
  value: string,
  items: readonly Item[],
): Item {
  const expected = normalizeName(value);
  const byId = items.find(({ id }) => normalizeName(id) === expected);
  const matches = byId ? [byId] : items.filter(({ name }) => normalizeName(name) === expected);
  if (matches.length === 1 && matches[0]) return matches[0];

  const isAmbiguous = matches.length > 1;
  const labels = isAmbiguous ? matches.map(({ id }) => id) : items.map(({ name }) => JSON.stringify(name));
  const listed =
    labels.slice(0, MAX_LISTED_CHOICES).join(', ') + (labels.length > MAX_LISTED_CHOICES ? ', …' : '');
  throw new ToolError(
    'invalid_input',
    `${parameter}=${JSON.stringify(value.slice(0, 64))} ${isAmbiguous ? 'is ambiguous' : 'was not found'}`,
    { remedy: isAmbiguous ? `Use one of the ids ${listed}.` : `Known names: ${listed || 'none'}.` },
  );
}
