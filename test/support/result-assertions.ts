import { encode } from 'gpt-tokenizer/encoding/o200k_base';

const MAX_RESULT_TOKENS = 10_000;

/** Every seeded secret contains `EXAMPLE`, and every `vlessUuid` starts with `e8a3b1e0-`. Device ids are not secret. */
const SEEDED_SECRET = /(?<!"hwid":"[^"]*)EXAMPLE(?!-HWID)|e8a3b1e0-/;

/** Asserts that the serialised `result` has no seeded secret and is within the default token budget. */
export function expectSafeResult(result: object) {
  const text = JSON.stringify(result);
  expect(text).not.toMatch(SEEDED_SECRET);
  expect(encode(text).length).toBeLessThan(MAX_RESULT_TOKENS);
}
