import { Injectable } from '@nestjs/common';
import { HOUR_MS } from '../../../common/time.js';
import { BandwidthRepository, type DayRange } from '../../../remna/api/bandwidth.repository.js';
import type { UserUsage } from '../../../remna/api/bandwidth.schema.js';
import { DeviceRepository } from '../../../remna/api/device.repository.js';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { LOOKBACK_HOURS } from '../../compensation/affected-service-finder.js';
import type { Incident } from '../../monitoring/incidents/incident.js';
import { IncidentRepository } from '../../monitoring/incidents/incident.repository.js';
import { type EventCollector, formatEventTime } from './event-collector.js';

/** Reads the events of a client's panel accounts. */
@Injectable()
export class PanelEventReader {
  constructor(
    private readonly devices: DeviceRepository,
    private readonly bandwidth: BandwidthRepository,
    private readonly incidents: IncidentRepository,
  ) {}

  async collectDeviceEvents(collector: EventCollector, accounts: PanelUser[]): Promise<void> {
    const lists = await Promise.all(
      accounts.map(({ id }) => collector.readSource('devices', this.devices.listUserDevices(id))),
    );
    collector.addEvents(
      lists
        .flatMap((devices) => devices ?? [])
        .map(({ createdAt, userId, platform, deviceModel }) => ({
          at: createdAt,
          type: 'device',
          remna_user_id: userId,
          platform,
          model: deviceModel,
        })),
    );
  }

  /** The outages of nodes that an account used then or just before, which is how `outage_compensate` selects. */
  async collectOutageEvents(collector: EventCollector, accounts: PanelUser[]): Promise<void> {
    const incidents = await collector.readSource(
      'outages',
      this.incidents.listByStates(['open', 'resolved']),
    );
    const outages = (incidents ?? []).filter(({ findings }) => findings[0].outageSinceMs !== undefined);
    if (outages.length === 0) return;
    const range = getUsageDays({
      startedAtMs: Math.min(...outages.map(({ startedAtMs }) => startedAtMs)),
      endedAtMs: null,
    });
    const usages = await Promise.all(
      accounts.map(async ({ id, createdAt }) => ({
        createdAtMs: Date.parse(createdAt),
        usage: await collector.readSource('outages', this.bandwidth.getUserUsage(id, range)),
      })),
    );
    collector.addEvents(
      outages
        .filter((outage) =>
          usages.some(
            ({ createdAtMs, usage }) =>
              usage && createdAtMs <= (outage.endedAtMs ?? Infinity) && hasUsedNode(usage, outage),
          ),
        )
        .map(({ startedAtMs, endedAtMs, resource }) => ({
          at: formatEventTime(startedAtMs),
          type: 'outage',
          node: resource.name,
          until: endedAtMs === null ? null : formatEventTime(endedAtMs),
        })),
    );
  }
}

function getUsageDays({ startedAtMs, endedAtMs }: Pick<Incident, 'startedAtMs' | 'endedAtMs'>): DayRange {
  const formatDay = (epochMs: number): string => formatEventTime(epochMs).slice(0, 10);
  return {
    start: formatDay(startedAtMs - LOOKBACK_HOURS * HOUR_MS),
    end: formatDay(endedAtMs ?? Date.now()),
  };
}

function hasUsedNode({ days, byNode }: UserUsage, outage: Incident): boolean {
  const { start, end } = getUsageDays(outage);
  const daily = byNode.find(({ nodeUuid }) => outage.resource.id === `node:${nodeUuid}`)?.daily ?? [];
  return days.some((day, index) => day >= start && day <= end && (daily[index] ?? 0) > 0);
}
