import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path/posix';

const FILES = globSync('src/**/*.ts').map((path) => path.replaceAll('\\', '/'));
const IMPORTS = FILES.flatMap((file) =>
  [...readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(([, specifier]) => ({
    file,
    target: join(dirname(file), specifier),
  })),
);

test('only a module imports a tool', () => {
  const importers = IMPORTS.filter(({ target }) => target.endsWith('.tool.js')).map(({ file }) => file);
  expect(importers.length).toBeGreaterThan(50);
  expect(importers.filter((file) => !file.endsWith('.module.ts'))).toEqual([]);
});

test('a tools directory holds only declarations', () => {
  const toolFiles = FILES.filter((file) => file.includes('/tools/') && !file.startsWith('src/cli/'));
  expect(toolFiles.length).toBeGreaterThan(50);
  expect(toolFiles.filter((file) => !/\.(tool|input|output|module)\.ts$/.test(file))).toEqual([]);
});

test('only api directories declare routes', () => {
  const declaringFiles = FILES.filter((file) => readFileSync(file, 'utf8').includes('defineRoute('));
  expect(declaringFiles.filter((file) => !file.includes('/api/'))).toEqual([
    'src/upstream/forbidden-routes.ts',
  ]);
});

test('no feature depends on itself through another', () => {
  const getFeature = (path: string) => /^src\/features\/([^/]+)/.exec(path)?.[1];
  const edges = IMPORTS.map(({ file, target }) => [getFeature(file), getFeature(target)]).filter(
    ([from, to]) => from && to && from !== to,
  );
  const isInCycle = (feature?: string) => {
    const reached = new Set(edges.filter(([from]) => from === feature).map(([, to]) => to));
    for (const dependency of reached)
      for (const [from, to] of edges) if (from === dependency) reached.add(to);
    return reached.has(feature);
  };
  expect(edges.length).toBeGreaterThan(0);
  expect([...new Set(edges.map(([from]) => from))].filter(isInCycle)).toEqual([]);
});
