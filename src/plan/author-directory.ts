import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { Settings } from '../settings/settings.js';
import { type Caller, createProcessCaller } from '../toolkit/caller.js';

/** What is stored of a caller whose work continues after the call. It holds no permission. */
export type Author = Pick<Caller, 'name' | 'profile' | 'transport' | 'group'>;

type RemoteLookup = (author: Author) => Caller | undefined;
type ApproverLookup = (entryName: string) => Caller | undefined;

export function toAuthor(caller: Caller): Author {
  return pick(caller, ['name', 'profile', 'transport', 'group']);
}

/** Resolves a stored author to the permissions that it has now. */
@Injectable()
export class AuthorDirectory {
  private remoteLookup: RemoteLookup | undefined;
  private approverLookup: ApproverLookup | undefined;

  constructor(private readonly settings: Settings) {}

  get hasRemoteCallers(): boolean {
    return this.remoteLookup !== undefined;
  }

  /** Called in a process that has the tokens or the callers file. */
  setRemoteLookup(lookup: RemoteLookup): void {
    this.remoteLookup = lookup;
  }

  setApproverLookup(lookup: ApproverLookup): void {
    this.approverLookup = lookup;
  }

  /** The caller that the callers file names `entryName`, if it has `may_approve` now. */
  findApprover(entryName: string): Caller | undefined {
    return this.approverLookup?.(entryName);
  }

  canResolve(author: Author): boolean {
    return this.hasRemoteCallers || !isRemote(author);
  }

  /** Undefined for a caller that was removed, and for one that this process cannot resolve. */
  findCaller(author: Author): Caller | undefined {
    if (!isRemote(author)) return createProcessCaller(this.settings, author.transport, author.name);
    const caller = this.remoteLookup?.(author);
    return caller && { ...caller, transport: author.transport };
  }
}

function isRemote({ transport }: Author): boolean {
  return transport === 'mcp' || transport === 'rest';
}
