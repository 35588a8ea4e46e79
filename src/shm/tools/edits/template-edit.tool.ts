import {
  type Attempt,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { Arg, argType, Tool } from '../../../toolkit/index.js';
import { UPDATE_TEMPLATE } from '../../api/template.repository.js';
import {
  type TemplateChange,
  type TemplateDraft,
  TemplateEditService,
} from '../../domain/templates/template-edit.service.js';

class TemplateEditInput extends WriteInput {
  @Arg(argType.text())
  id!: string;

  @Arg(argType.text({ min: 0, max: 500_000, verbatim: true }), { optional: true })
  body?: string;

  @Arg(argType.text(), { optional: true, description: 'A backup, instead of body' })
  restore_from?: string;

  @Arg(argType.boolean)
  allow_empty = false;
}

@Tool({
  name: 'template_edit',
  description: 'Plan replacing the whole body of an existing SHM template.',
  input: TemplateEditInput,
  output: WRITE_OUTPUT,
  secretArguments: ['body'],
  backends: ['shm'],
  toolset: 'provisioning',
  access: 'rw',
})
export class TemplateEditTool extends WriteTool<TemplateEditInput, TemplateChange, void, string> {
  readonly writes = [UPDATE_TEMPLATE];

  constructor(private readonly templates: TemplateEditService) {
    super();
  }

  draftChange(input: TemplateEditInput): Promise<TemplateDraft> {
    return this.templates.draftChange(input);
  }

  performWrite(attempt: Attempt<TemplateChange>, body: string): Promise<void> {
    return this.templates.performWrite(attempt, body);
  }

  verifyWrite(attempt: Attempt<TemplateChange>): Promise<VerificationResult> {
    return this.templates.verifyWrite(attempt);
  }

  draftUndo(attempt: Attempt<TemplateChange>): Promise<TemplateDraft> {
    return this.templates.draftUndo(attempt);
  }
}
