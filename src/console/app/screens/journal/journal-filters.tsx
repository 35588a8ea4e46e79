import type { VNode } from 'preact';
import type { WriteStatus } from '../../../journal/write-row.js';
import { messages } from '../../i18n/index.js';
import { createFilterHandler, formatLink, type Route } from '../../router.js';
import { WRITE_TONES } from './write-entry.js';

const TOOL_NAMES = Object.keys(messages.actions).filter((name) => !name.includes('.'));

/** The URL's filters as the parameters of `/v1/console/writes`. Dates are days in the browser's time zone. */
export function toWriteQuery({
  client,
  subject,
  tool,
  person,
  status,
  from,
  to,
}: Route['query']): Route['query'] {
  // An invalid date is passed on, for the server to refuse.
  const toInstant = (date: string | undefined, time: string): string | undefined =>
    date && ((new Date(`${date}T${time}`).toJSON() as string | null) ?? date);
  return {
    target_id: (client ?? subject)?.replace(/^#/, ''),
    target_type: client && 'client',
    tool: tool?.toLowerCase(),
    person,
    status,
    since: toInstant(from, '00:00'),
    until: toInstant(to, '23:59:59.999'),
  };
}

export function JournalFilters({ query }: { query: Route['query'] }): VNode {
  const labels = messages.journal;
  // The journal is searched by one id, so typing in either id field clears the other.
  const clearField =
    (name: string) =>
    ({ currentTarget }: { currentTarget: HTMLInputElement }): void => {
      const field = currentTarget.form?.elements.namedItem(name);
      if (field instanceof HTMLInputElement) field.value = '';
    };
  return (
    <form
      key={JSON.stringify(query)}
      class="card filters"
      role="search"
      aria-label={labels.filters}
      onSubmit={createFilterHandler('journal')}
    >
      <label>
        {labels.client}
        <input
          name="client"
          inputMode="numeric"
          defaultValue={query.client}
          onInput={clearField('subject')}
        />
      </label>
      <label>
        {labels.subject}
        <input
          name="subject"
          defaultValue={query.client ? '' : query.subject}
          onInput={clearField('client')}
        />
      </label>
      <label>
        {labels.tool}
        <input name="tool" list="tools" defaultValue={query.tool} />
      </label>
      <label>
        {labels.person}
        <input name="person" defaultValue={query.person} />
      </label>
      <label>
        {labels.status}
        <select name="status">
          <option value="">{messages.common.all}</option>
          {(Object.keys(WRITE_TONES) as WriteStatus[]).map((status) => (
            <option key={status} value={status} selected={status === query.status}>
              {messages.writeStatuses[status]}
            </option>
          ))}
        </select>
      </label>
      <label>
        {labels.from}
        <input name="from" type="date" defaultValue={query.from} />
      </label>
      <label>
        {labels.to}
        <input name="to" type="date" defaultValue={query.to} />
      </label>
      <div class="actions">
        {Object.keys(query).length > 0 && <a href={formatLink('journal')}>{labels.clear}</a>}
        <button class="primary">{messages.common.search}</button>
      </div>
      <datalist id="tools">
        {TOOL_NAMES.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </form>
  );
}
