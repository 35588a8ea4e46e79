import { enableCompileCache } from 'node:module';

// Caches the compiled code between runs, which shortens every start after the first.
enableCompileCache();

await import('reflect-metadata');
const { runProgram } = await import('./cli/program.js');
await runProgram(process.argv);
