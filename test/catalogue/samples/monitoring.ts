import type { Samples } from '../samples.js';

export const samples: Samples = {
  incident_list: { calls: () => [{}, { state: 'resolved' }], brokenElsewhere: 'It reads only the store' },
};
