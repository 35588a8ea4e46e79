// Replays the Dockerfile without a container engine: each stage is a directory, and the host replaces the base image.
// It supports only the forms that our Dockerfile and .dockerignore use, and throws on others.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const ABSOLUTE_PATH = /[\s>='"]\/\w/;

const readLines = (path) =>
  readFileSync(path, 'utf8')
    .replaceAll('\\\n', '')
    .split('\n')
    .filter((line) => line && !line.startsWith('#'));

function copyContext(context) {
  const [excludePattern, ...includePatterns] = readLines('.dockerignore');
  assert(excludePattern === '*' && includePatterns.every((line) => line.startsWith('!')));
  mkdirSync(context, { recursive: true });
  execFileSync('cp', ['-R', '--parents', ...includePatterns.map((line) => line.slice(1)), context]);
}

/** Builds in `directory`, and returns the last stage: its `root`, and what the instructions set. */
export function replayImage(directory, buildArguments) {
  const roots = { context: join(directory, 'context') };
  copyContext(roots.context);
  let stage = { args: {} };

  const getWorkingDirectory = () => join(stage.root, stage.workdir);
  const expandArguments = (text) => text.replace(/\$\{(\w+)\}/g, (_, name) => stage.args[name]);
  const parsePairs = (text) =>
    Object.fromEntries(text.split(/\s+/).map((pair) => expandArguments(pair).split('=')));
  const instructions = {
    FROM(text) {
      const name = text.split(' AS ')[1] ?? 'image';
      roots[name] = join(directory, name);
      stage = { root: roots[name], workdir: '/', args: {}, env: {} };
      for (const path of ['etc', 'usr/local/bin']) mkdirSync(join(stage.root, path), { recursive: true });
    },
    ARG(text) {
      const [name, fallback = ''] = text.split('=');
      stage.args[name] = buildArguments[name] ?? fallback;
    },
    WORKDIR(path) {
      stage.workdir = path;
      mkdirSync(getWorkingDirectory(), { recursive: true });
    },
    COPY(text) {
      const [, from = 'context', list] = /^(?:--from=(\w+) )?([^-].*)$/.exec(text);
      const paths = list.split(' ');
      const sources = paths.slice(0, -1).map((path) => `${roots[from]}/${path}`);
      execFileSync('cp', ['-R', '--preserve=mode', ...sources, join(getWorkingDirectory(), paths.at(-1))]);
    },
    RUN(command) {
      assert.doesNotMatch(command, ABSOLUTE_PATH, 'an absolute path would reach the host');
      execFileSync('sh', ['-c', command], {
        cwd: getWorkingDirectory(),
        env: { ...process.env, ...stage.args },
        stdio: 'pipe',
      });
    },
    ENV: (text) => Object.assign(stage.env, parsePairs(text)),
    LABEL: (text) => (stage.labels = parsePairs(text)),
    USER: (text) => ([stage.uid, stage.gid] = text.split(':').map(Number)),
    EXPOSE: (text) => (stage.port = Number(text)),
    HEALTHCHECK: (text) => (stage.healthcheck = JSON.parse(text.split(' CMD ')[1])),
    ENTRYPOINT: (text) => (stage.entrypoint = JSON.parse(text)),
    CMD: (text) => (stage.command = JSON.parse(text)),
  };

  for (const line of readLines('Dockerfile')) {
    const [, name, text] = /^(\w+) (.*)$/.exec(line);
    instructions[name](text);
  }
  return stage;
}
