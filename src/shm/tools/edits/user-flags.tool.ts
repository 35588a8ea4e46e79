import {
  type Attempt,
  type Draft,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { Arg, argType, Tool } from '../../../toolkit/index.js';
import { UPDATE_CLIENT } from '../../api/client.repository.js';
import { type ProfileChange, ProfileEditService } from '../../domain/clients/profile-edit.service.js';

class UserFlagsInput extends WriteInput {
  @Arg(argType.id)
  user_id!: number;

  @Arg(argType.jsonObject, { description: 'block (0 or 1), full_name, phone, comment' })
  fields!: object;
}

@Tool({
  name: 'user_flags',
  description:
    "Plan blocking an SHM client's sign-in (the VPN keeps working), unblocking it, or editing their name, phone or comment.",
  input: UserFlagsInput,
  output: WRITE_OUTPUT,
  backends: ['shm'],
  toolset: 'support',
  access: 'rw',
})
export class UserFlagsTool extends WriteTool<UserFlagsInput, ProfileChange, void> {
  readonly writes = [UPDATE_CLIENT];

  constructor(private readonly profiles: ProfileEditService) {
    super();
  }

  draftChange(input: UserFlagsInput): Promise<Draft<ProfileChange>> {
    return this.profiles.draftChange(input);
  }

  performWrite(attempt: Attempt<ProfileChange>): Promise<void> {
    return this.profiles.performWrite(attempt);
  }

  verifyWrite(attempt: Attempt<ProfileChange>): Promise<VerificationResult> {
    return this.profiles.verifyWrite(attempt);
  }

  draftUndo(attempt: Attempt<ProfileChange>): Promise<Draft<ProfileChange>> {
    return this.profiles.draftUndo(attempt);
  }
}
