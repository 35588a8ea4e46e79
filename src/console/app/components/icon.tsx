import type { VNode } from 'preact';

const PATHS = {
  overview: 'M4 4h7v7H4zM13 4h7v7h-7zM4 13h7v7H4zM13 13h7v7h-7z',
  approvals: 'M12 3l8 3v6c0 4.5-3.2 7.8-8 9-4.8-1.2-8-4.5-8-9V6zM8.5 12l2.5 2.5 4.5-5',
  jobs: 'M12 3l9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5',
  incidents: 'M12 4l9 16H3zM12 10v4M12 17v.1',
  journal: 'M6 3h13v18H6zM10 8h5M10 12h5M4 7h2M4 12h2M4 17h2',
  reports: 'M4 4v16h16M8 16v-4M12 16V8M16 16v-6',
};

export function Icon({ name }: { name: keyof typeof PATHS }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
