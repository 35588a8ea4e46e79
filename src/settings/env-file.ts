import { parse } from 'dotenv';
import { isEqual, mapValues } from 'es-toolkit';
import { SettingsError } from './settings-error.js';
import { findNearestName } from './variable-names.js';

const BLANK_OR_COMMENT = /^\s*(#|$)/;
const OWN_NAME = /^(HQ_MCP|HETZNER|REMNA|SHM)_/;
const MAX_SUGGESTION_DISTANCE = 3;

export function parseEnvFile(text: string): Record<string, string> {
  // As in a shell, `#` inside a word is part of it. dotenv alone would cut a password there.
  const escaped = text.replace(/(?<=\S)#/g, '\0');
  return mapValues(parse(escaped), (value) => value.replaceAll('\0', '#'));
}

/** Like `parseEnvFile`, but throws for the first line that dotenv would skip. The message never quotes the line. */
export function parseEnvFileStrictly(path: string, text: string): Record<string, string> {
  const values = parseEnvFile(text);
  const lines = text.split(/\r\n?|\n/);
  for (const [index, line] of lines.entries()) {
    if (BLANK_OR_COMMENT.test(line)) continue;
    const location = `${path}, line ${index + 1}`;
    const [name] = Object.keys(parseEnvFile(line));
    if (name === undefined) {
      // A line of a multi-line value has no name either, but removing it changes the result.
      if (isEqual(parseEnvFile(lines.toSpliced(index, 1).join('\n')), values))
        throw SettingsError.createForVariable(location, describeExpectedSyntax(line));
    } else if (OWN_NAME.test(name) && !(name in values)) {
      throw SettingsError.createForVariable(
        location,
        'parsed as part of the previous value; close its quote, or add its "="',
      );
    }
  }
  return values;
}

function describeExpectedSyntax(line: string): string {
  const word = /[a-z]+_\w+/i.exec(line)?.[0];
  const name = word && findNearestName(word, MAX_SUGGESTION_DISTANCE);
  return `expected ${name ?? 'NAME'}=value, or a comment that starts with #`;
}
