# docker build --build-arg REVISION="$(git rev-parse HEAD)" --tag "hq-mcp:$(git rev-parse HEAD)" .
#
# RUN steps use relative paths only, so that .ci/replay-image.mjs can run them where there is no engine.
ARG NODE_IMAGE=node:26-bookworm-slim

FROM ${NODE_IMAGE} AS seal
ARG REVISION
WORKDIR /seal
RUN if [ "${#REVISION}" != 40 ] || [ -n "$(printf %s "$REVISION" | tr -d 0-9a-f | tr '\n' x)" ]; then \
      echo 'REVISION: expected a commit SHA of 40 lower-case hex digits' >&2; exit 1; \
    fi \
    && echo "$REVISION" > image-revision && chmod 0444 image-revision

FROM ${NODE_IMAGE} AS build
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . ./
RUN npm run --silent build && chmod -R u=rwX,go=rX dist package.json LICENSE

FROM ${NODE_IMAGE}
WORKDIR /
# The bundle needs no package manager. A new volume takes the state directory's owner.
RUN rm -rf usr/local/lib/node_modules opt/yarn-* \
      usr/local/bin/npm usr/local/bin/npx usr/local/bin/corepack usr/local/bin/yarn usr/local/bin/yarnpkg \
    && echo 'hq-mcp:x:10001:' >> etc/group \
    && echo 'hq-mcp:x:10001:10001::/nonexistent:/usr/sbin/nologin' >> etc/passwd \
    && install -d -o 10001 -g 10001 -m 0700 var/lib/hq-mcp \
    && ln -s ../../../app/dist/main.js usr/local/bin/hq-mcp
WORKDIR /app
COPY --from=seal /seal/image-revision ./
COPY --from=build /build/package.json /build/LICENSE ./
COPY --from=build /build/dist ./dist

ARG REVISION
LABEL org.opencontainers.image.title=hq-mcp \
      org.opencontainers.image.licenses=MIT \
      org.opencontainers.image.revision=${REVISION}
ENV NODE_ENV=production \
    HOME=/nonexistent \
    HQ_MCP_HTTP_HOST=0.0.0.0 \
    HQ_MCP_HTTP_PORT=42480 \
    HQ_MCP_STATE_DIR=/var/lib/hq-mcp
USER 10001:10001
EXPOSE 42480
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.HQ_MCP_HTTP_PORT + '/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["hq-mcp"]
CMD ["http"]
