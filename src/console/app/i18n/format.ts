import { language, messages } from './index.js';

const locale = navigator.languages.find((tag) => tag.startsWith(language)) ?? language;
const numberFormat = new Intl.NumberFormat(locale, { maximumFractionDigits: 2 });
const compactFormat = new Intl.NumberFormat(locale, { notation: 'compact', maximumFractionDigits: 1 });
const timeFormat = new Intl.DateTimeFormat(locale, { dateStyle: 'medium', timeStyle: 'short' });
const monthFormat = new Intl.DateTimeFormat(locale, { month: 'short', year: 'numeric', timeZone: 'UTC' });

export function formatNumber(value: number | null | undefined): string {
  return typeof value === 'number' ? numberFormat.format(value) : messages.common.unknown;
}

export function formatCompact(value: number): string {
  return compactFormat.format(value);
}

export function formatPercent(value: number | null | undefined): string {
  return typeof value === 'number' ? `${formatNumber(value)}%` : '—';
}

export function formatTime(dateTime: string): string {
  return timeFormat.format(new Date(dateTime));
}

/** `month` is such as `2026-12`. */
export function formatMonth(month: string): string {
  return monthFormat.format(new Date(`${month}-01T00:00Z`));
}

/** As JSON, so that `"5"`, `5`, `""` and `null` differ. */
export function formatValue(value: unknown): string {
  return JSON.stringify(value, null, 2) ?? '—';
}

/** Drops the namespace of the callers file, and the issuer of an OIDC subject. */
export function formatPerson(callerName: string): string {
  return callerName.replace(/^caller:/, '').replace(/^oidc:\S+ /, 'oidc:');
}
