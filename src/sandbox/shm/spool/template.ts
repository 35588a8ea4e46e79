import { toText, getValueAtPath, type JsonObject } from '../json.js';

const PLACEHOLDER = /\{\{\s*([\w.]+?)(?:\.replace\('([^']*)',\s*'([^']*)'\))?\s*\}\}/g;

/** Understands `{{ us.id }}` and `{{ us.expire.replace(' ', 'T') }}`; other directives are left as they are. */
export function renderTemplate(template: string, variables: JsonObject): string {
  return template.replaceAll(PLACEHOLDER, (_match, path: string, from?: string, to?: string) => {
    const value = toText(getValueAtPath(variables, path.split('.')));
    return from ? value.replaceAll(from, to ?? '') : value;
  });
}
