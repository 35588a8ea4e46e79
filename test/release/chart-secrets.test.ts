import { readFileSync } from 'node:fs';
import { SECRET_VARIABLES } from '../../src/settings/variables.js';

const readChartFile = (name: string): string =>
  readFileSync(new URL(`../../config/chart/${name}`, import.meta.url), 'utf8');

test.each(['values.schema.json', 'templates/_refusals.tpl'])("the chart's %s knows every secret", (name) => {
  const text = readChartFile(name);
  expect(SECRET_VARIABLES.filter((variable) => !text.includes(`"${variable}"`))).toEqual([]);
});
