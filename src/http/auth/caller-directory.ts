import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { uniq } from 'es-toolkit';
import { type Author, AuthorDirectory } from '../../plan/author-directory.js';
import { type HttpToken, httpTokens } from '../../settings/credentials.js';
import { readSecretFile, readText } from '../../settings/environment.js';
import { SettingsError } from '../../settings/settings-error.js';
import { Settings } from '../../settings/settings.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import { CALLERS_FILE_VARIABLE, parseCallersFile } from './callers-file.js';
import { OidcAuthenticator } from './oidc-authenticator.js';
import { PolledFile } from './polled-file.js';
import { CallerName, createRemoteCaller, createLabelledCaller, type RemoteCaller } from './remote-caller.js';
import { hashToken } from './token.js';

const TOKENS_FILE = 'HQ_MCP_HTTP_TOKENS_FILE';

interface CallerSource {
  callersByHash: Map<string, RemoteCaller>;
  oidc?: OidcAuthenticator;
}

/** Maps tokens to callers, from the current content of the callers file and the token list. */
@Injectable()
export class CallerDirectory implements OnApplicationBootstrap, OnModuleDestroy {
  readonly files: PolledFile<CallerSource>[] = [];
  /** Request counts since start-up, by authentication result. */
  readonly authenticationCounts = { ok: 0, rejected: 0 };
  /** The callers file comes first, so a token that is in both has the permissions of that file. */
  private sources: { lastValid: CallerSource; problem?: string | undefined }[] = [];

  constructor(
    private readonly settings: Settings,
    private readonly tools: ToolAccess,
    private readonly authors: AuthorDirectory,
  ) {}

  /** Runs after tool discovery, because the file's tool patterns are validated against the registered tools. */
  onApplicationBootstrap(): void {
    const { httpTokensFile, values } = this.settings;
    const callersFile = values.HQ_MCP_CALLERS_FILE;
    if (callersFile) {
      const readContent = (): string => readText(CALLERS_FILE_VARIABLE, callersFile);
      this.files.push(
        new PolledFile(CALLERS_FILE_VARIABLE, readContent, (text) => this.indexCallersFile(text)),
      );
    }
    if (httpTokensFile) {
      const readContent = (): string =>
        readSecretFile({ [TOKENS_FILE]: httpTokensFile }, 'HQ_MCP_HTTP_TOKENS') ?? '';
      this.files.push(
        new PolledFile(TOKENS_FILE, readContent, (text) => this.indexLabelledTokens(parseTokens(text))),
      );
    }
    this.sources = [
      ...this.files,
      ...(httpTokensFile ? [] : [{ lastValid: this.indexLabelledTokens(values.HQ_MCP_HTTP_TOKENS) }]),
    ];
    if (this.files.length > 0 || values.HQ_MCP_HTTP_TOKENS.length > 0)
      this.authors.setRemoteLookup((author) => this.findAuthor(author));
    this.authors.setApproverLookup((entryName) => {
      const caller = this.findByName(CallerName.fromEntry(entryName));
      return caller?.mayApprove ? caller : undefined;
    });
  }

  onModuleDestroy(): void {
    for (const file of this.files) file.stopPolling();
  }

  get oidc(): OidcAuthenticator | undefined {
    const [source] = this.sources;
    return source?.problem ? undefined : source?.lastValid.oidc;
  }

  get names(): string[] {
    return uniq(
      this.sources.flatMap(({ lastValid }) => [...lastValid.callersByHash.values()].map(({ name }) => name)),
    );
  }

  /** The entries of the callers file that have `may_approve`, as that file names them. */
  listApproverNames(): string[] {
    return this.names
      .filter((name) => this.findByName(name)?.mayApprove)
      .map((name) => name.slice(CallerName.fromEntry('').length));
  }

  /** Looks up the hash of `token`, so that the lookup time leaks nothing about valid tokens. */
  findByToken(token: string): RemoteCaller | undefined {
    return this.findByTokenHash(hashToken(token));
  }

  findByTokenHash(hash: string): RemoteCaller | undefined {
    const source = this.sources.find(({ lastValid }) => lastValid.callersByHash.has(hash));
    // An invalid file still shadows later sources, which could give the same token wider permissions.
    return source?.problem ? undefined : source?.lastValid.callersByHash.get(hash);
  }

  private findAuthor(author: Author): RemoteCaller | undefined {
    return author.group === undefined ? this.findByName(author.name) : this.oidc?.findAuthor(author);
  }

  private findByName(callerName: string): RemoteCaller | undefined {
    return this.sources
      .flatMap(({ lastValid, problem }) => (problem ? [] : [...lastValid.callersByHash.values()]))
      .find(({ name }) => name === callerName);
  }

  private indexLabelledTokens(tokens: readonly HttpToken[]): CallerSource {
    return {
      callersByHash: new Map(
        tokens.map(({ label, token }) => [hashToken(token), createLabelledCaller(this.settings, label)]),
      ),
    };
  }

  private indexCallersFile(text: string): CallerSource {
    const { callers = [], oidc } = parseCallersFile(
      text,
      this.tools.all.map(({ name }) => name),
    );
    if (oidc && !this.settings.values.HQ_MCP_PUBLIC_URL)
      throw SettingsError.createForVariable(
        'HQ_MCP_PUBLIC_URL',
        `missing; expected together with oidc in ${CALLERS_FILE_VARIABLE}`,
      );
    const hashEntries = callers.flatMap((entry) => {
      const caller = createRemoteCaller(this.settings, CallerName.fromEntry(entry.name), entry);
      return entry.token_sha256.map((hash) => [hash, caller] as const);
    });
    return { callersByHash: new Map(hashEntries), oidc: oidc && new OidcAuthenticator(oidc, this.settings) };
  }
}

function parseTokens(text: string): HttpToken[] {
  const { data, error } = httpTokens.safeParse(text);
  if (!data)
    throw SettingsError.createForVariable(TOKENS_FILE, error.issues.map(({ message }) => message).join('; '));
  return data;
}
