import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { TEMPLATE_ID } from '../../api/template.repository.js';
import { TemplateReadService } from '../../domain/templates/template-read.service.js';
import { TEMPLATE_RESULT, type TemplateResult } from '../../domain/templates/template.schema.js';

// The pattern stays out of the listing: it costs tokens, and not every client accepts a lookahead.
const templateId = {
  ...argType.text(),
  expected: 'a template name, without ".." or a leading slash',
  isValid: (value: unknown): boolean => argType.text().isValid(value) && TEMPLATE_ID.test(String(value)),
};

class TemplateReadInput {
  @Arg(templateId, { optional: true })
  id?: string;

  @Arg(argType.text(), { optional: true, description: 'In names' })
  search?: string;

  @Arg(argType.boolean)
  include_backups = false;

  @Arg(argType.limit(300))
  limit = 60;

  @Arg(argType.offset, { description: 'With id, lines' })
  offset = 0;

  @Arg(argType.offset)
  column = 0;
}

@Tool({
  name: 'template_read',
  description:
    "Lists SHM's template names, or with id shows one body in pages, secrets scrubbed. Never runs it.",
  input: TemplateReadInput,
  output: TEMPLATE_RESULT,
  backends: ['shm'],
  toolset: 'provisioning',
})
export class TemplateReadTool implements ToolHandler<TemplateReadInput> {
  constructor(private readonly templates: TemplateReadService) {}

  handleCall(input: TemplateReadInput, call: ToolCall): Promise<TemplateResult> {
    return this.templates.readTemplates(call, input);
  }
}
