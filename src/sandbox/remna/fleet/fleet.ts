import { PanelError, throwPanelError } from '../panel-error.js';
import type {
  Bill,
  BilledServer,
  ConfigProfile,
  ExternalSquad,
  Host,
  Inbound,
  InfraProvider,
  InternalSquad,
  NodeIntegration,
  NodePlugin,
  PanelNode,
  SharedList,
  TorrentReport,
  XrayConfig,
  XrayInbound,
} from './fleet-records.js';

/** All panel resources other than users. Lists are in view order. */
export class Fleet {
  readonly profiles: ConfigProfile[] = [];
  readonly nodes: PanelNode[] = [];
  readonly hosts: Host[] = [];
  readonly squads: InternalSquad[] = [];
  readonly externalSquadUuids = new Set<string>();
  readonly integrations: NodeIntegration[] = [];
  readonly sharedLists: SharedList[] = [];
  readonly externalSquads: ExternalSquad[] = [];
  readonly plugins: NodePlugin[] = [];
  readonly snippets = new Map<string, object[]>();
  /** Oldest first. */
  readonly torrentReports: TorrentReport[] = [];
  readonly providers: InfraProvider[] = [];
  readonly billedServers: BilledServer[] = [];
  readonly bills: Bill[] = [];
  private uuidCount = 0;

  get inbounds(): Inbound[] {
    return this.profiles.flatMap((profile) => profile.inbounds);
  }

  generateUuid(): string {
    this.uuidCount += 1;
    return `f1ee7000-0000-4000-8000-${String(this.uuidCount).padStart(12, '0')}`;
  }

  addProfile(name: string, config: XrayConfig, createdAt: number): ConfigProfile {
    const uuid = this.generateUuid();
    const inbounds = config.inbounds.map((rawInbound) => this.buildInbound(uuid, rawInbound));
    return appendRow(this.profiles, { uuid, name, config, inbounds, createdAt });
  }

  addNode(fields: Omit<PanelNode, 'uuid' | 'id'>): PanelNode {
    return appendRow(this.nodes, {
      uuid: this.generateUuid(),
      id: (this.nodes.at(-1)?.id ?? 0) + 1,
      ...fields,
    });
  }

  addHost(fields: Omit<Host, 'uuid'>): Host {
    return appendRow(this.hosts, { uuid: this.generateUuid(), ...fields });
  }

  addSquad(fields: Omit<InternalSquad, 'uuid'> & { uuid?: string }): InternalSquad {
    if (this.squads.some((squad) => squad.name === fields.name)) throw new PanelError('squadNameTaken');
    if (this.findInbounds(fields.inboundUuids).length < fields.inboundUuids.length) {
      throw new PanelError('squadCreateFailed');
    }
    return appendRow(this.squads, { ...fields, uuid: fields.uuid ?? this.generateUuid() });
  }

  /** Assigns a uuid to `fields` and appends the record to `rows`. */
  addRecord<Row extends { uuid: string }>(rows: Row[], fields: Omit<Row, 'uuid'>): Row {
    return appendRow(rows, { uuid: this.generateUuid(), ...fields } as Row);
  }

  addTorrentReport(fields: Omit<TorrentReport, 'id'>): TorrentReport {
    return appendRow(this.torrentReports, { id: this.torrentReports.length + 1, ...fields });
  }

  findNode(uuid: string | null): PanelNode | undefined {
    return this.nodes.find((node) => node.uuid === uuid);
  }

  requireNode(uuid: string): PanelNode {
    return this.findNode(uuid) ?? throwPanelError('nodeNotFound');
  }

  requireInbounds(profileUuid: string, inboundUuids: readonly string[]): void {
    const { inbounds } =
      this.profiles.find(({ uuid }) => uuid === profileUuid) ?? throwPanelError('profileNotFound');
    if (!inboundUuids.every((requestedUuid) => inbounds.some(({ uuid }) => uuid === requestedUuid)))
      throwPanelError('inboundNotInProfile');
  }

  findSquads(uuids: readonly string[]): InternalSquad[] {
    return this.squads.filter((squad) => uuids.includes(squad.uuid));
  }

  findInbounds(uuids: readonly string[]): Inbound[] {
    return this.inbounds.filter((inbound) => uuids.includes(inbound.uuid));
  }

  private buildInbound(profileUuid: string, rawInbound: XrayInbound): Inbound {
    return {
      uuid: this.generateUuid(),
      profileUuid,
      tag: rawInbound.tag,
      type: rawInbound.protocol,
      network: rawInbound.streamSettings?.network ?? null,
      security: rawInbound.streamSettings?.security ?? null,
      port: rawInbound.port,
      rawInbound,
    };
  }
}

function appendRow<Row>(rows: Row[], row: Row): Row {
  rows.push(row);
  return row;
}
