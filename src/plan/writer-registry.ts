import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Caller } from '../toolkit/caller.js';
import { ToolAccess } from '../toolkit/tool-access.js';
import type { Writer } from './writer.js';

/** Looks up the `Writer` of a plan's tool. */
@Injectable()
export class WriterRegistry implements OnApplicationBootstrap {
  constructor(private readonly access: ToolAccess) {}

  onApplicationBootstrap(): void {
    for (const spec of this.access.all) {
      if (this.findWriter(spec.name) && spec.access !== 'rw')
        throw new Error(`${spec.name} writes, so it must declare access: 'rw'`);
    }
  }

  findWriter(name: string): Writer | undefined {
    const handler = this.access.getHandler(name);
    return handler && 'performWrite' in handler ? (handler as unknown as Writer) : undefined;
  }

  /** Throws unless `caller` may call the tool `name`, also when the call comes through `ops_confirm` or `ops_undo`. */
  getAuthorizedWriter(caller: Caller, name: string): Writer {
    this.access.assertAllowed(caller, name);
    return this.findWriter(name) as Writer;
  }
}
