import {
  type Attempt,
  buildEffects,
  classifyReplacement,
  type Draft,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import { createClientSubject } from '../../../shm/domain/subjects.js';
import { Arg, argType, Tool, ToolError } from '../../../toolkit/index.js';
import { OptOutRepository } from '../recipients/opt-out.repository.js';

class ClientOptOutInput extends WriteInput {
  @Arg(argType.id)
  shm_user_id!: number;

  @Arg(argType.boolean)
  opted_out = true;
}

type OptOutChange = Pick<ClientOptOutInput, 'shm_user_id' | 'opted_out'>;

const REMOVAL_EFFECT = {
  safeguardRemoved: 'It lifts the opt-out of a client who declined promotional messages.',
};

@Tool({
  name: 'client_opt_out',
  description: 'Plan an opt-out from promotions.',
  input: ClientOptOutInput,
  output: WRITE_OUTPUT,
  backends: ['shm'],
  toolset: 'care',
  access: 'rw',
})
export class ClientOptOutTool extends WriteTool<ClientOptOutInput, OptOutChange, void> {
  readonly writes = [];

  constructor(
    private readonly clients: ClientRepository,
    private readonly optOuts: OptOutRepository,
  ) {
    super();
  }

  async draftChange({ shm_user_id, opted_out }: OptOutChange): Promise<Draft<OptOutChange>> {
    const client = await this.clients.findById(shm_user_id);
    if (!client)
      throw new ToolError('target_not_found', `There is no such client: shm_user_id=${shm_user_id}`);
    const subject = createClientSubject(client);
    return {
      target: { system: 'shm', id: shm_user_id },
      subjects: [subject],
      effects: buildEffects({ subject, descriptions: opted_out ? [] : [REMOVAL_EFFECT] }),
      locks: [`shm:client:${shm_user_id}`],
      before: { opted_out: await this.optOuts.isOptedOut(shm_user_id) },
      after: { opted_out },
      sideEffects: ["It applies to this server's promotional messages, and not to SHM's own notifications."],
      undo: { possible: true, note: 'Restores the previous choice.' },
      change: { shm_user_id, opted_out },
    };
  }

  performWrite({ change: { shm_user_id, opted_out } }: Attempt<OptOutChange>): Promise<void> {
    return opted_out ? this.optOuts.addClient(shm_user_id) : this.optOuts.removeClient(shm_user_id);
  }

  async verifyWrite({ change }: Attempt<OptOutChange>): Promise<VerificationResult> {
    const opted_out = await this.optOuts.isOptedOut(change.shm_user_id);
    return {
      effect: classifyReplacement(opted_out, !change.opted_out, change.opted_out),
      observed: { opted_out },
    };
  }

  draftUndo({ change }: Attempt<OptOutChange>): Promise<Draft<OptOutChange>> {
    return this.draftChange({ ...change, opted_out: !change.opted_out });
  }
}
