/** Serves the parent's `sendIpcRequest` calls with `handlers`, and exits when the parent disconnects. */
export function serveIpcRequests(handlers) {
  process.on('message', async ({ name, values }) =>
    process.send({ result: await handlers[name](...values) }),
  );
  process.on('disconnect', () => process.exit());
}
