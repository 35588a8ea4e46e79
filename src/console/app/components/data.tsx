import type { ComponentChildren, VNode } from 'preact';
import { formatTime, formatValue } from '../i18n/format.js';

export function Card({ title, children }: { title?: string; children: ComponentChildren }): VNode {
  return (
    <section class="card stack">
      {title && <h2>{title}</h2>}
      {children}
    </section>
  );
}

export function Time({ value }: { value: string }): VNode {
  return (
    <time dateTime={value} title={value}>
      {formatTime(value)}
    </time>
  );
}

/** An object as rows of names and values. */
export function Fields({ value }: { value: unknown }): VNode {
  if (typeof value !== 'object' || value === null || Array.isArray(value))
    return <code>{formatValue(value)}</code>;
  return (
    <dl class="fields">
      {Object.entries(value).map(([name, field]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{formatValue(field)}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Timeline({ events }: { events: { at: string; content: ComponentChildren }[] }): VNode {
  return (
    <ol class="timeline">
      {events.map(({ at, content }, index) => (
        <li key={index}>
          <Time value={at} />
          <span>{content}</span>
        </li>
      ))}
    </ol>
  );
}

/** Focusable, so that a keyboard can scroll a wide table. */
export function Table({
  label,
  columns,
  children,
}: {
  label: string;
  columns: string[];
  children: ComponentChildren;
}): VNode {
  return (
    <div class="scroller" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
