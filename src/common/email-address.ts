import { domainToASCII } from 'node:url';

const MAX_ADDRESS_LENGTH = 254;
/** No quotes, comments or routing characters (`%`, `!`), so that no parser reads it as another or a second address. */
const ADDRESS = /^([\w+'=&#$-]+(?:\.[\w+'=&#$-]+)*)@((?:[\p{L}\p{N}-]+\.)+\p{L}[\p{L}\p{N}-]+)$/u;

/** Returns `text` as one plain address with an ASCII domain, or undefined. */
export function parseEmailAddress(text: string): string | undefined {
  if (text.length > MAX_ADDRESS_LENGTH) return undefined;
  const [, localPart, domain = ''] = ADDRESS.exec(text.trim()) ?? [];
  const asciiDomain = domainToASCII(domain);
  return localPart && asciiDomain ? `${localPart}@${asciiDomain}` : undefined;
}
