import { ToolAccess } from '../../src/toolkit/tool-access.js';
import { openHq } from '../support/hq.js';

const hq = await openHq({ REMNA_BASE_URL: 'http://127.0.0.1:9', REMNA_API_TOKEN: 'unused' });
/** Every declared tool, regardless of backends, mode and toolsets. */
export const TOOLS = hq.app.get(ToolAccess).all;
await hq.close();
