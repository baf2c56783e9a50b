// OpenCode posts a permission's answer to itself over HTTP. If its server is closing that idle connection just then,
// the answer is lost and the turn never ends. A connection that is used once is never idle.
export const FreshConnections = async () => {
  const pooled = globalThis.fetch;
  globalThis.fetch = Object.assign((input, options) => pooled(input, { ...options, keepalive: false }), pooled);
  return {};
};
