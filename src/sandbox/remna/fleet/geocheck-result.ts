import { formatIsoTime } from '../iso-time.js';
import type { PanelNode } from './fleet-records.js';

const IMAGE = { format: 'svg', media_type: 'image/svg+xml', encoding: 'base64', data: 'PHN2Zy8+' };

/** The panel forwards the node's report unparsed. The contents of its sections are fictitious. */
export function buildGeocheckResult(
  { uuid: nodeUuid, condition, address, countryCode }: PanelNode,
  now: number,
): object {
  if (condition !== 'connected')
    return {
      success: false,
      nodeUuid,
      image: null,
      rawReport: null,
      message: `connect ECONNREFUSED ${address}`,
    };
  const rawReport = {
    schema: 1,
    tool: 'geocheck',
    timestamp: formatIsoTime(now),
    duration_ms: 4200,
    identity: { ipv4: address, asn: 64_496 },
    findings: [],
    consensus: { ipv4: [{ code: countryCode, percent: 100 }] },
  };
  return { success: true, nodeUuid, image: IMAGE, rawReport, message: null };
}
