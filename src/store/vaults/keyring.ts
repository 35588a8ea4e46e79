import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { attempt } from 'es-toolkit';
import type { Variables } from '../../settings/variables.js';
import { StoreError } from '../store-errors.js';
import type { Tables } from '../tables.js';

export type KeySettings = Pick<Variables, 'HQ_MCP_STORE_KEY' | 'HQ_MCP_PREVIOUS_STORE_KEY'>;

interface Key {
  bytes: Buffer;
  /** Distinguishes a row under another key from a damaged one. */
  id: Buffer;
}

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const CIPHER_OPTIONS = { authTagLength: 16 };

/** Encrypts with the current key, and decrypts with it or the previous one. A row is bound to its name. */
export class Keyring {
  constructor(private readonly settings: KeySettings) {}

  getCurrentKey(): Key {
    const secret = this.settings.HQ_MCP_STORE_KEY;
    if (secret) return deriveKey(secret);
    throw new StoreError('HQ_MCP_STORE_KEY is not set; set it to encrypt backups and secrets.', {
      code: 'no key',
    });
  }

  findKey(keyId: Buffer): Key | undefined {
    return [this.settings.HQ_MCP_STORE_KEY, this.settings.HQ_MCP_PREVIOUS_STORE_KEY]
      .flatMap((secret) => (secret ? deriveKey(secret) : []))
      .find(({ id }) => id.equals(keyId));
  }

  encryptRow(name: string, plaintext: string): Tables['hq_vault'] {
    const [key, nonce] = [this.getCurrentKey(), randomBytes(NONCE_BYTES)];
    const cipher = createCipheriv(CIPHER, key.bytes, nonce, CIPHER_OPTIONS).setAAD(Buffer.from(name));
    const ciphertext = Buffer.concat([cipher.update(plaintext), cipher.final()]);
    return { name, key_id: key.id, nonce, ciphertext, tag: cipher.getAuthTag() };
  }

  /** Undefined when the row has been changed or renamed. */
  decryptRow({ name, key_id, nonce, ciphertext, tag }: Tables['hq_vault']): string | undefined {
    const key = this.findKey(key_id);
    if (!key) {
      throw new StoreError(
        `Set HQ_MCP_STORE_KEY or HQ_MCP_PREVIOUS_STORE_KEY to the key that encrypted ${name}.`,
        { code: 'another key' },
      );
    }
    const [, plaintext] = attempt(() => {
      const decipher = createDecipheriv(CIPHER, key.bytes, nonce, CIPHER_OPTIONS);
      decipher.setAAD(Buffer.from(name)).setAuthTag(tag);
      return Buffer.concat([decipher.update(ciphertext), decipher.final()]).toString();
    });
    return plaintext ?? undefined;
  }
}

function deriveKey(secret: string): Key {
  const derived = Buffer.from(hkdfSync('sha256', secret, '', 'hq-mcp vault 1', 40));
  return { bytes: derived.subarray(0, 32), id: derived.subarray(32) };
}
