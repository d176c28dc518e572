# The relay alone. docs/relay.md says how to run it.
FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
# Redis's client and node-datachannel are optional for users of the package, so they have to be kept by name.
RUN npx tsc -p tsconfig.build.json \
  && npm pkg set dependencies.redis="$(node -p "require('redis/package.json').version")" \
  && npm pkg set dependencies.node-datachannel="$(node -p "require('./node_modules/node-datachannel/package.json').version")" \
  && npm pkg delete devDependencies peerDependencies peerDependenciesMeta \
  && npm prune --ignore-scripts

FROM node:22-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN install -d -o node -g node /data
USER node
ENV LOCKSTEP_HOST=0.0.0.0 LOCKSTEP_PORT=8080
# The UDP port is used only with --datagrams IP:8080.
EXPOSE 8080 8080/udp
HEALTHCHECK --interval=10s --timeout=3s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.LOCKSTEP_PORT}/healthz`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["node", "dist/cli/main.js", "relay"]
