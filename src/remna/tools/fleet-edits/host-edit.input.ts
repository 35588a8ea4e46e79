import { WriteInput } from '../../../plan/index.js';
import { Arg, argType, ToolError } from '../../../toolkit/index.js';
import type { HostSettings } from '../../api/host.schema.js';
import { omitUndefined, PORT_NUMBER, TAG_LIST } from '../../domain/edits/field-edit.js';
import type { NewHost } from '../../domain/hosts/host-creation.service.js';
import { parseMapper } from '../../domain/hosts/host-mapper.js';

const OPTIONAL = { optional: true };
const CLEARABLE = { optional: true, nullable: true };

export class HostEditInput extends WriteInput {
  @Arg(argType.uuid, OPTIONAL)
  uuid?: string;

  @Arg(argType.boolean, { optional: true, description: 'With uuid, a clone' })
  create?: boolean;

  @Arg(argType.uuid, OPTIONAL)
  inbound_uuid?: string;

  @Arg(argType.uuid, OPTIONAL)
  node_uuid?: string;

  @Arg(argType.text({ max: 100 }), OPTIONAL)
  remark?: string;

  @Arg(argType.text(), OPTIONAL)
  address?: string;

  @Arg(PORT_NUMBER, OPTIONAL)
  port?: number;

  @Arg(argType.oneOf(['DEFAULT', 'TLS', 'NONE']), OPTIONAL)
  security_layer?: string;

  @Arg(TAG_LIST, OPTIONAL)
  tags?: string[];

  @Arg(argType.boolean, OPTIONAL)
  is_disabled?: boolean;

  @Arg(argType.boolean, OPTIONAL)
  is_hidden?: boolean;

  @Arg(argType.text(), CLEARABLE)
  sni?: string | null;

  @Arg(argType.text(), CLEARABLE)
  host?: string | null;

  @Arg(argType.text(), CLEARABLE)
  path?: string | null;

  @Arg(argType.text(), CLEARABLE)
  fingerprint?: string | null;

  @Arg(argType.text({ max: 30 }), CLEARABLE)
  server_description?: string | null;

  @Arg(argType.oneOf(['h3', 'h2', 'http/1.1', 'h3,h2,http/1.1', 'h3,h2', 'h2,http/1.1']), CLEARABLE)
  alpn?: string | null;

  @Arg(argType.jsonObject, { optional: true, description: 'Replaced whole' })
  mapper?: object;

  @Arg(argType.text(), { optional: true, description: "An earlier edit's backup" })
  restore_from?: string;
}

export function parseNewHost(input: HostEditInput): NewHost {
  const { uuid, remark, address, port, inbound_uuid, node_uuid, restore_from } = input;
  if (restore_from !== undefined) throw new ToolError('invalid_input', 'create=true takes no restore_from');
  if (!uuid && !(remark && address && port && inbound_uuid))
    throw new ToolError(
      'invalid_input',
      'create=true needs either the uuid of a host to clone, or remark, address, port and inbound_uuid',
    );
  return {
    settings: parseHostSettings(input),
    modelUuid: uuid,
    inboundUuid: inbound_uuid,
    nodeUuid: node_uuid,
  };
}

export function parseHostSettings(input: HostEditInput): Partial<HostSettings> {
  const { remark, address, port, tags, sni, host, path, fingerprint, alpn, mapper } = input;
  return omitUndefined({
    remark,
    address,
    port,
    tags,
    sni,
    host,
    path,
    fingerprint,
    alpn,
    securityLayer: input.security_layer,
    serverDescription: input.server_description,
    isDisabled: input.is_disabled,
    isHidden: input.is_hidden,
    mapper: mapper && parseMapper(mapper),
  });
}
