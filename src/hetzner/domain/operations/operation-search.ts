import { once } from 'es-toolkit';
import { type ApiOperation, OPERATIONS } from '../../api/operations/operations.js';

/** Extra search terms for the operations whose name matches each pattern. */
const SYNONYMS: [RegExp, string][] = [
  [/^(create|post)_/, 'new add make order buy'],
  [/^list_(?!.*actions)|^get_zone_rrsets/, 'list all show find'],
  [/^get_(?!.*action)/, 'show read details'],
  [/^update_/, 'rename edit change label'],
  [/^delete_/, 'remove destroy cancel'],
  [/zone(?!_rrset)|zone_rrsets/, 'dns domain'],
  [/rrset/, 'dns record txt cname mx'],
  [/dns_ptr/, 'reverse rdns'],
  [/create_image/, 'snapshot take'],
  [/^[a-z]+_images?$/, 'snapshot backup os'],
  [/poweron/, 'power on start boot turn'],
  [/poweroff/, 'power off stop turn'],
  [/shutdown/, 'shut down stop off'],
  [/reboot|reset_action/, 'restart'],
  [/rebuild/, 'reinstall wipe'],
  [/change_type/, 'resize rescale upgrade downgrade'],
  [/resize/, 'grow enlarge'],
  [/volume/, 'disk storage'],
  [/set_rules/, 'open close allow block port'],
  [/pricing/, 'price cost'],
  [/metrics/, 'cpu traffic usage graph'],
  [/console/, 'vnc'],
  [/password/, 'root'],
  [/protection/, 'protect lock'],
  [/certificate/, 'tls ssl'],
  [/_types?$/, 'plan size stock available'],
];

const STOP_WORDS = new Set('a an the of to for my in from with how do i is what it'.split(' '));

function normalizeTerm(word: string): string | null {
  const lower = word.toLowerCase();
  return STOP_WORDS.has(lower) ? null : lower.replace(/(?<=[^s])s$/, '');
}

const getSearchIndex = once(async () => {
  const { default: MiniSearch } = await import('minisearch');
  const search = new MiniSearch({ fields: ['name', 'words', 'fields'], processTerm: normalizeTerm });
  search.addAll(
    OPERATIONS.map(({ name, details: { properties } }, id) => ({
      id,
      name: name.replace(/(?<!^get_.*)_(action|raw)$/, ''),
      words: SYNONYMS.flatMap(([pattern, words]) => (pattern.test(name) ? words : [])).join(' '),
      fields: Object.keys({ ...properties, ...properties.body?.properties }).join(' '),
    })),
  );
  return search;
});

/** Ordered by relevance, with an exact name first. */
export async function searchOperations(query: string): Promise<ApiOperation[]> {
  const hits = (await getSearchIndex()).search(query.replace(/^hcloud_/, ''), {
    boost: { name: 3, words: 2, fields: 0.5 },
    prefix: (term) => term.length > 3,
    fuzzy: (term) => (term.length > 4 ? 0.2 : false),
    boostDocument: (id: number) => (OPERATIONS[id]?.details.deprecated ? 0.3 : 1),
  });
  const exact = OPERATIONS.filter(({ name, tool }) => query === name || query === tool);
  return [...new Set([...exact, ...hits.flatMap(({ id }) => OPERATIONS[id as number] ?? [])])];
}
