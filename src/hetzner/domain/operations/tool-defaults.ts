/** Shared by all Hetzner tools. They always wait and paginate, and only a plan confirms a write. */
export const HETZNER_TOOL = {
  backends: ['hetzner'],
  toolset: 'hetzner',
  droppedArguments: ['confirm', 'wait', 'auto_paginate'],
} as const;
