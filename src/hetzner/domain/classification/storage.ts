import * as cost from '../pricing/operation-costs.js';
import { CHANGE_PROTECTION, type ClassificationTable, ROUTINE, UPDATE } from './classification.js';

export const STORAGE_CLASSIFICATIONS: ClassificationTable = {
  update_image: { ...UPDATE, addedCost: cost.estimateImageConversion },
  delete_image: { rules: [{ irreversible: 'It deletes the image.' }], savedCost: cost.estimateImage },
  image_change_protection_action: CHANGE_PROTECTION,

  // `server`, `automount` and `format` concern only the new, empty volume.
  create_volume: { ...ROUTINE, addedCost: cost.estimateVolume },
  update_volume: UPDATE,
  delete_volume: {
    rules: [{ irreversible: 'It deletes the volume and its data.' }],
    savedCost: cost.estimateVolume,
  },
  volume_attach_action: {
    rules: [{ safeguardRemoved: "The server can read and overwrite the volume's data." }],
  },
  volume_detach_action: {
    rules: [{ infrastructureDisrupted: 'The server loses the volume, even if it is mounted.' }],
  },
  volume_resize_action: {
    rules: [{ irreversible: 'The volume grows, and can never shrink again.' }],
    addedCost: cost.estimateVolumeResize,
  },
  volume_change_protection_action: CHANGE_PROTECTION,
};
